"""A cell's outcome as the database holds it."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from venmorph.core.types import Floats, Ints
from venmorph.qc import Thresholds
from venmorph.results import Classification, Fault, Refusal, flag_columns
from venmorph.verdict.case import Stored

_IN_A_BRIEF = {"label", "form", "p_von_economo", "classical_criteria", "review_priority"}
_UNSCORED = {
    "waiting": "The job has not reached this file yet.",
    "cancelled": "The job was cancelled before this file.",
}


@dataclass(frozen=True)
class Outcome:
    in_cells: dict[str, Any]
    in_results: dict[str, Any]

    @property
    def label(self) -> str:
        return str(self.in_cells["brief"].get("label", "refused"))


def stored_refusal(refusal: Refusal) -> Outcome:
    result = zlib.compress(refusal.model_dump_json().encode())
    in_cells = {"state": "failed", "brief": {"error": refusal.cause}}
    return Outcome(
        in_cells, {"result": result} | dict.fromkeys(["heatmaps", "sholl", "description"])
    )


def stored_verdict(
    result: Classification,
    thresholds: Thresholds,
    crossings: dict[str, Ints],
    description: Floats | None,
) -> Outcome:
    brief = {
        **result.model_dump(include=_IN_A_BRIEF),
        "n_review_reasons": len(result.review),
        "flags": flag_columns(result.qc)["warnings"].split(),
        "thresholds": thresholds.model_dump(exclude_defaults=True),
    }
    # PNGs in base64 repeat nothing, and the search for repeats would take most of the time.
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    in_results = {
        "result": zlib.compress(result.model_dump_json(exclude={"heatmaps"}).encode(), 1),
        "heatmaps": packer.compress(json.dumps(result.heatmaps).encode()) + packer.flush(),
        "sholl": {part: counts.tolist() for part, counts in crossings.items()},
        "description": None if description is None else description.astype("<f4").tobytes(),
    }
    return Outcome({"state": "done", "brief": brief}, in_results)


def read_back(row: Any, reviewed_label: str | None) -> Stored:
    """Rebuild a stored outcome from a cell's row, joined with its result's row."""
    if row.state in _UNSCORED:
        fault = Fault(detail=_UNSCORED[row.state])
        return Stored(Refusal(name=row.name, error=fault, status=row.state))
    if row.state == "failed":
        return Stored(Refusal.model_validate_json(zlib.decompress(row.result)))
    result = Classification.model_validate_json(zlib.decompress(row.result))
    changed = row.brief.get("thresholds")
    return Stored(
        result.model_copy(update={"reviewed_label": reviewed_label}) if reviewed_label else result,
        None if changed is None else Thresholds(**changed),
        {part: np.array(counts) for part, counts in (row.sholl or {}).items()},
        row.description and np.frombuffer(row.description, "<f4"),
    )
