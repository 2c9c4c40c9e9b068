"""Results that were saved as NDJSON or CSV."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from venmorph.errors import ReadError
from venmorph.io.sheets import read_sheet
from venmorph.io.text import decode


def read_results(path: Path, measures: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each result as its JSON object. From CSV, it has only what a comparison needs."""
    data = path.read_bytes()
    text = decode(data)
    if text.lstrip().startswith("{"):
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                result = json.loads(line) if line.strip() else None
                yield from [] if result is None else [result | {"name": result["name"]}]
            except (ValueError, KeyError, TypeError):
                raise ReadError(f"{path.name} has a line that is not a result.", number) from None
        return
    texts = ("name", "label", "review", "warnings", "model_version")
    sheet = read_sheet(data, path.name, [*texts, *measures])
    numbers = zip(
        *(sheet.numbers(name, allow_empty=True).tolist() for name in measures), strict=True
    )
    for (name, label, review, warnings, version), values in zip(
        zip(*map(sheet.text, texts), strict=True), numbers, strict=True
    ):
        yield {
            "name": name,
            "label": label or "refused",
            "review": review,
            "qc": [{"code": code, "severity": "warning"} for code in warnings.split()],
            "morphometrics": {
                k: v for k, v in zip(measures, values, strict=True) if not math.isnan(v)
            },
            "model_version": version or None,
        }
