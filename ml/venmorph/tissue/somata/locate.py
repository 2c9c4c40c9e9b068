"""Run a detector over a volume in overlapping blocks, on Dask."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from dask.base import compute
from dask.delayed import delayed

from venmorph.core.types import Floats, Ints
from venmorph.tissue.somata import BLOCK_VOXELS
from venmorph.tissue.somata.detector import UNET_GRID, Brightness, Detector
from venmorph.tissue.somata.volumes import Volume, box

_SAMPLE_VOXELS = 500_000


def locate(volume: Volume, detector: Detector, block_size: int = BLOCK_VOXELS) -> Floats:
    """Rows of z, y, x in micrometres from the first voxel's centre, and a score.

    The work goes to a `distributed.Client` if one is open, and else to this machine's threads.
    """
    size = -(-block_size // UNET_GRID) * UNET_GRID
    brightness = measure_brightness(volume, detector.is_dark, size)
    shared = delayed(detector, traverse=False)  # Sent once, not with every block.
    found = np.vstack(_on_blocks(_centres_in, volume, size, shared, brightness))
    found[:, :3] *= detector.voxel_size
    return found[np.lexsort(found[:, 2::-1].round(2).T)]


def measure_brightness(volume: Volume, is_dark: bool, block_size: int = BLOCK_VOXELS) -> Brightness:
    """From a regular sample of voxels, which is the same whatever the blocks."""
    stride = int(np.ceil((np.prod(volume.shape, dtype=float) / _SAMPLE_VOXELS) ** (1 / 3)))
    return Brightness.of(
        np.concatenate(_on_blocks(_sample_in, volume, block_size, stride)), is_dark
    )


def _on_blocks(
    work: Callable[..., Floats], volume: Volume, size: int, *arguments: Any
) -> list[Floats]:
    tasks: Iterable[Any] = (
        delayed(work)(volume, *block, *arguments) for block in volume.blocks(size)
    )
    return list(compute(*tasks))


def _sample_in(volume: Volume, start: Ints, stop: Ints, stride: int) -> Floats:
    z, y, x = -start % stride
    return volume.read(box(start, stop))[z::stride, y::stride, x::stride].flatten()


def _centres_in(
    volume: Volume, start: Ints, stop: Ints, detector: Detector, brightness: Brightness
) -> Floats:
    low, high = (
        np.maximum(start - detector.overlap, 0),
        np.minimum(stop + detector.overlap, volume.shape),
    )
    found = detector.centres(volume.read(box(low, high)), brightness)
    found[:, :3] += low
    voxel = np.floor(found[:, :3] + 0.5)
    in_block: Floats = found[((voxel >= start) & (voxel < stop)).all(axis=1)]
    return in_block
