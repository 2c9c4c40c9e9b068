"""Sheets of soma centres."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import ReadError
from venmorph.io.sheets import Sheet, load_sheet
from venmorph.tissue.somata import AXES
from venmorph.tissue.somata.image_files import ENDINGS
from venmorph.tissue.somata.volumes import Volume


def points_of(sheet: Sheet) -> Floats:
    """Read the centres from a sheet. That of a section may leave out z."""
    return np.column_stack([sheet.numbers(a) if a in sheet else np.zeros(len(sheet)) for a in AXES])


def centres_in(columns: Mapping[str, Floats]) -> Floats:
    return np.column_stack([columns[axis] for axis in AXES])


def with_centres(volumes: list[Volume], path: Path) -> list[tuple[Volume, Floats]]:
    """Pair each volume with its rows of a sheet, which names the volume where there are several."""
    sheet = load_sheet(path, [*AXES, "volume"] if len(volumes) > 1 else AXES)
    names = [_plain(volume.path.name) for volume in volumes]
    owners = list(map(_plain, sheet.names("volume"))) if "volume" in sheet else names * len(sheet)
    if bare := [name for name in names if name not in owners or names.count(name) > 1]:
        raise ReadError(
            f"Each volume needs a name of its own and centres in {sheet.source}: "
            f"{', '.join(bare[:5])}."
        )
    centres = points_of(sheet)
    return [(v, centres[np.array(owners) == name]) for v, name in zip(volumes, names, strict=True)]


def _plain(name: str) -> str:
    plain = Path(name).name.casefold()
    for ending in ENDINGS:
        plain = plain.removesuffix(ending)
    return plain
