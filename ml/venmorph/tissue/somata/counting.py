"""Centres from label images, and counts for each region."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from venmorph.core.types import Floats, Ints, Mask, Record
from venmorph.errors import ReadError, VenmorphError
from venmorph.tissue.somata import BLOCK_VOXELS
from venmorph.tissue.somata.volumes import Volume, box


class Stereology(NamedTuple):
    """A label image of regions, and the counting frames' size and spacing in micrometres."""

    regions: Volume
    frame: Floats
    grid: Floats
    seed: int = 0


class RegionCount(Record):
    """One region's density by full count, beside what a stereologist would estimate."""

    region: int
    volume_mm3: float
    n_found: int
    found_per_mm3: float
    n_true: int
    n_in_frames: int
    fractionator_estimate: float
    fractionator_per_mm3: float


def centres_of_labels(labels: Volume, voxel_size: Floats) -> Floats:
    """The centroid of each object, as StarDist and Cellpose write them; 0 is background."""
    sums: dict[int, Floats] = {}
    for start, block in _label_blocks(labels):
        voxels = np.argwhere(block)
        names, which = np.unique(block[block != 0], return_inverse=True)
        totals = np.column_stack([np.bincount(which, w) for w in (*(voxels + start).T, None)])
        for name, total in zip(names.tolist(), totals, strict=True):
            sums[name] = sums.get(name, 0) + total
    table = np.array(list(sums.values())).reshape(-1, 4)
    centres: Floats = table[:, :3] / table[:, 3:] * voxel_size
    return centres


def in_counting_frames(points: Floats, frame: Floats, grid: Floats, seed: int) -> Mask:
    """Which points lie in the boxes of a regular grid that starts at a random place.

    A box holds its near faces and not its far ones, so no cell can be counted twice.
    """
    start = np.random.default_rng(seed).uniform(0, grid)
    return np.asarray(((points - start) % grid < frame).all(axis=1))


def count_regions(
    found: Floats, truth: Floats, voxel_size: Floats, stereology: Stereology
) -> list[RegionCount]:
    """The optical fractionator counts the true centres in the frames, and scales up."""
    regions, frame, grid, seed = stereology
    if (frame > grid).any():
        raise VenmorphError("A counting frame must fit within the grid's spacing.")
    points = {
        "found": found,
        "true": truth,
        "framed": truth[in_counting_frames(truth, frame, grid, seed)],
    }
    counts: dict[str, Counter[int]] = {name: Counter() for name in (*points, "voxels")}
    voxels_of = {name: np.floor(xyz / voxel_size + 0.5).astype(int) for name, xyz in points.items()}
    for start, block in _label_blocks(regions):
        names, sizes = np.unique(block, return_counts=True)
        counts["voxels"].update(dict(zip(names.tolist(), sizes.tolist(), strict=True)))
        for name, voxels in voxels_of.items():
            inside = voxels[((voxels >= start) & (voxels < start + block.shape)).all(axis=1)]
            counts[name].update(block[tuple((inside - start).T)].tolist())
    fraction, rows = float((frame / grid).prod()), []
    for region in sorted(counts["voxels"].keys() - {0}):
        volume_mm3 = counts["voxels"][region] * voxel_size.prod() / 1e9
        estimate = counts["framed"][region] / fraction
        rows.append(
            RegionCount(
                region=region,
                volume_mm3=volume_mm3,
                n_found=counts["found"][region],
                found_per_mm3=counts["found"][region] / volume_mm3,
                n_true=counts["true"][region],
                n_in_frames=counts["framed"][region],
                fractionator_estimate=estimate,
                fractionator_per_mm3=estimate / volume_mm3,
            )
        )
    return rows


def _label_blocks(labels: Volume) -> Iterator[tuple[Ints, Ints]]:
    for start, stop in labels.blocks(BLOCK_VOXELS):
        block = labels.read(box(start, stop))
        if block.dtype == bool or not np.array_equal(block, np.round(block)):
            raise ReadError(
                f"{labels.path.name} is not a label image: each object needs its own whole number."
            )
        yield start, block.astype(np.int64)
