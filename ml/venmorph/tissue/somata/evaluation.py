"""Score a detector's output against the truth, each a sheet of centres or a label image."""

from pathlib import Path
from typing import Any

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import VenmorphError
from venmorph.io.sheets import load_sheet
from venmorph.tissue.somata import AXES, TOLERANCE_UM
from venmorph.tissue.somata.centres import centres_in, points_of
from venmorph.tissue.somata.counting import Stereology, count_regions
from venmorph.tissue.somata.matching import Score, tally
from venmorph.tissue.somata.shapes import shapes_of_labels
from venmorph.tissue.somata.volumes import Volume

_SHEETS = (".csv", ".tsv", ".txt", ".gz", ".xlsx")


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
    """Score found centres against true ones.

    Where an image gives the volume's size, a border of half the tolerance is left out.
    """
    labels = {
        path: Volume(path, is_labels=True)
        for path in (found, truth)
        if path.suffix.lower() not in _SHEETS
    }
    images = [*labels.values(), volume, stereology.regions if stereology else None]
    shapes = {image.shape for image in images if image}
    if len(shapes) > 1:
        raise VenmorphError(f"The images differ in shape: {sorted(shapes)}.")
    if border and not shapes:
        raise VenmorphError("A border needs the volume's size: give --volume and --voxel-size.")
    size = next((image.voxel_size(voxel_size) for image in images[::-1] if image), np.ones(3))
    sheets = {p: load_sheet(p, AXES[1:], may_be_empty=True) for p in {found, truth} - set(labels)}
    has_z = ["z_um" in sheet and sheet.numbers("z_um").any() for sheet in sheets.values()]
    if any("z_um" not in s for s in sheets.values()) and any(
        [*has_z, *(n > 1 for n, *_ in shapes)]
    ):
        raise VenmorphError("The centres in a volume need a column z_um.")
    ours, theirs = (
        centres_in(shapes_of_labels(labels[path], size))
        if path in labels
        else points_of(sheets[path])
        for path in (found, truth)
    )
    border = tolerance / 2 * bool(shapes) if border is None else border
    extent = (np.array(min(shapes, default=(1, 1, 1))) - 1) * size
    margin = np.where(extent > 0, border, -np.inf)  # A section has no border in Z.
    inner = np.array([margin, extent - margin]) if border else None
    report = Score.of(*tally(ours, theirs, tolerance, inner)).model_dump()
    report |= {"tolerance_um": tolerance, "border_um": border}
    if stereology:
        report["regions"] = [x.model_dump() for x in count_regions(ours, theirs, size, stereology)]
    return report
