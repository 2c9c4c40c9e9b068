"""The examples' full results. `python tests/pins.py` writes them again after a deliberate change."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

import venmorph
from helpers import EXAMPLES
from venmorph.render.heatmap import from_data_uri

PINNED = Path(__file__).parent / "pinned"


def result_of(example):
    """Every field. A heatmap stands as the mean colour of each of its sixteen squares."""
    result = venmorph.classify(example).model_dump(mode="json")
    for view, uri in result["heatmaps"].items():
        picture = Image.open(io.BytesIO(from_data_uri(uri))).convert("L").reduce(112)
        result["heatmaps"][view] = (np.asarray(picture).ravel() / 255).round(3).tolist()
    return dict(_flattened(result, ""))


def pin_of(example):
    return PINNED / f"{example.stem}.json"


def _flattened(value, path):
    if isinstance(value, dict | list) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(inner, f"{path}/{key}")
    else:
        yield path, json.dumps(value) if isinstance(value, dict | list) else value


if __name__ == "__main__":
    for example in EXAMPLES.glob("*.swc"):
        pin_of(example).write_text(json.dumps(result_of(example), ensure_ascii=False) + "\n")
