"""Score a detector's output against the truth, each a sheet of centres or a label image."""

from pathlib import Path
from typing import Any

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import VenmorphError
from venmorph.io.sheets import load_sheet
from venmorph.tissue.somata import AXES, TOLERANCE_UM
from venmorph.tissue.somata.centres import points_of
from venmorph.tissue.somata.counting import Stereology, centres_of_labels, count_regions
from venmorph.tissue.somata.matching import Score, tally
from venmorph.tissue.somata.volumes import Volume

_SHEETS = (".csv", ".tsv", ".txt", ".gz")


def evaluate(
    found: Path,
    truth: Path,
    *,
    tolerance: float = TOLERANCE_UM,
    voxel_size: Floats | None = None,
    border: float | None = None,
    volume: Volume | None = None,
    stereology: Stereology | None = None,
) -> dict[str, Any]:
    """Where an image gives the volume's size, a border of half the tolerance is left out."""
    labels = {path: Volume(path) for path in (found, truth) if path.suffix.lower() not in _SHEETS}
    images = [*labels.values(), volume, stereology.regions if stereology else None]
    shapes = {image.shape for image in images if image}
    if len(shapes) > 1:
        raise VenmorphError(f"The images differ in shape: {sorted(shapes)}.")
    if shapes and voxel_size is None:
        raise VenmorphError("An image needs --voxel-size.")
    if border and not shapes:
        raise VenmorphError("A border needs the volume's size: give --volume and --voxel-size.")
    size = np.ones(3) if voxel_size is None else voxel_size
    ours, theirs = (
        centres_of_labels(labels[path], size)
        if path in labels
        else points_of(load_sheet(path, AXES, may_be_empty=True))
        for path in (found, truth)
    )
    border = tolerance / 2 * bool(shapes) if border is None else border
    inner = (
        np.array([[border] * 3, (np.array(min(shapes)) - 1) * size - border]) if border else None
    )
    report = Score.of(*tally(ours, theirs, tolerance, inner)).model_dump()
    report |= {"tolerance_um": tolerance, "border_um": border}
    if stereology:
        report["regions"] = [x.model_dump() for x in count_regions(ours, theirs, size, stereology)]
    return report
