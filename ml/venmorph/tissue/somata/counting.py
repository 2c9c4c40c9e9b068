"""Counts and densities for each region."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from venmorph.core.types import Floats, Mask, Record
from venmorph.errors import VenmorphError
from venmorph.tissue.somata.shapes import label_blocks
from venmorph.tissue.somata.volumes import Volume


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


def in_counting_frames(points: Floats, frame: Floats, grid: Floats, seed: int) -> Mask:
    """Mark the points that lie in the boxes of a regular grid that starts at a random place.

    A box holds its near faces and not its far ones, so no cell can be counted twice.
    """
    start = np.random.default_rng(seed).uniform(0, grid)
    return np.asarray(((points - start) % grid < frame).all(axis=1))


def count_regions(
    found: Floats, truth: Floats, voxel_size: Floats, stereology: Stereology
) -> list[RegionCount]:
    """Count the somata in each region, beside the optical fractionator's estimate.

    That counts the true centres in the frames, and scales up.
    """
    regions, frame, grid, seed = stereology
    if regions.is_section:
        raise VenmorphError("The optical fractionator needs a volume, and this is a section.")
    if (frame > grid).any():
        raise VenmorphError("A counting frame must fit within the grid's spacing.")
    points = {
        "found": found,
        "true": truth,
        "framed": truth[in_counting_frames(truth, frame, grid, seed)],
    }
    counts: dict[str, Counter[int]] = {name: Counter() for name in (*points, "voxels")}
    voxels_of = {name: np.floor(xyz / voxel_size + 0.5).astype(int) for name, xyz in points.items()}
    for start, block in label_blocks(regions):
        names, sizes = np.unique(block, return_counts=True)
        counts["voxels"].update(dict(zip(names.tolist(), sizes.tolist(), strict=True)))
        for name, voxels in voxels_of.items():
            inside = voxels[((voxels >= start) & (voxels < start + block.shape)).all(axis=1)]
            counts[name].update(block[tuple((inside - start).T)].tolist())
    fraction = float((frame / grid).prod())
    rows = []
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
