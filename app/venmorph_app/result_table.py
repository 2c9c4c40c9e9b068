"""Classifications as rows of a spreadsheet."""

from typing import Any

from venmorph.errors import ReadError
from venmorph.io.sheets import csv_line
from venmorph.models.folder import Manifest
from venmorph.models.prepared import SHIPPED
from venmorph.morphometry.morphometrics import QUANTITIES

_VERDICT = "name label p_von_economo classical_criteria review qc warnings error summary"
# Users' folders have the shipped voters or some of them, so one header fits all results.
_VOTERS = [seat.key for seat in Manifest.read(SHIPPED).voters]
COLUMNS = (*_VERDICT.split(), "probabilities", *_VOTERS, *QUANTITIES, "model_version")


def csv_header(*extra: str) -> str:
    return csv_line([*COLUMNS, *extra])


def csv_row(result: dict[str, Any], *extra: object) -> str:
    """A classification or a refusal, given as its JSON object."""
    cells = result | result.get("models", {}) | result.get("morphometrics", {})
    cells["review"] = " | ".join(result.get("review", ()))
    cells["qc"] = " ".join(dict.fromkeys(flag["code"] for flag in result.get("qc", ())))
    serious = (flag["code"] for flag in result.get("qc", ()) if flag["severity"] != "info")
    cells["warnings"] = " ".join(dict.fromkeys(serious))
    scores = result.get("probabilities", {})
    cells["probabilities"] = "; ".join(f"{label}: {p}" for label, p in scores.items())
    cells["error"] = describe_error(result["error"]) if "error" in result else None
    return csv_line([*(rounded(cells.get(column)) for column in COLUMNS), *extra])


def describe_error(error: dict[str, Any]) -> str:
    return str(ReadError(error["detail"], error["line"]))


def rounded(value: object) -> object:
    return float(f"{value:.7g}") if isinstance(value, float) else value
