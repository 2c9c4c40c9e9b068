"""Volumes on disk, read a block at a time."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import zarr
from numpy.typing import NDArray

from venmorph.core.types import Ints
from venmorph.errors import ReadError

Box = tuple[slice, ...]


@dataclass(frozen=True)
class Volume:
    """A 3D TIFF, OME-Zarr or .npy file, as z, y, x. It holds no data, so workers can be sent it."""

    path: Path
    channel: int | None = None

    @cached_property
    def shape(self) -> tuple[int, ...]:
        with self._opened() as (array, axes):
            return tuple(int(array.shape[axes.index(axis)]) for axis in "zyx")

    def read(self, box: Box = (slice(None),) * 3) -> NDArray[Any]:
        with self._opened() as (array, axes):
            chosen: dict[str, slice | int] = dict(zip("zyx", box, strict=True))
            index = tuple(
                chosen.get(axis, (self.channel or 0) * (n > 1))
                for axis, n in zip(axes, array.shape, strict=True)
            )
            kept = [axis for axis in axes if axis in chosen]
            return np.array(array[index]).transpose([kept.index(axis) for axis in "zyx"])

    def blocks(self, size: int) -> Iterator[tuple[Ints, Ints]]:
        """The first voxel of each block, and one past its last."""
        for corner in itertools.product(*(range(0, n, size) for n in self.shape)):
            yield np.array(corner), np.minimum(np.array(corner) + size, self.shape)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, str]]:
        # Opening afresh for each block lets a memory map give its pages back.
        try:
            with _open(self.path) as (array, axes):
                self._check(array, axes)
                yield array, axes
        except (OSError, ValueError, KeyError, IndexError, EOFError, RuntimeError) as error:
            raise ReadError(
                f"{self.path.name} is not a readable TIFF, OME-Zarr or .npy volume: {error}"
            ) from None

    def _check(self, array: Any, axes: str) -> None:
        sizes = dict(zip(axes, array.shape, strict=False))
        others = [
            n for axis, n in zip(axes, array.shape, strict=False) if axis not in "zyx" and n > 1
        ]
        is_3d = len(axes) == array.ndim and all(sizes.get(axis, 0) > 1 for axis in "zyx")
        if not is_3d or len(others) > 1 or np.dtype(array.dtype).kind not in "buif":
            raise ReadError(
                f"{self.path.name} is not one 3D volume of numbers: its shape is {array.shape}."
            )
        n_channels = others[0] if others else 1
        if (self.channel is None and others) or (self.channel or 0) >= n_channels:
            raise ReadError(
                f"{self.path.name} has {n_channels} channels or time points. "
                "Choose one with --channel, from 0."
            )


def box(start: Ints, stop: Ints) -> Box:
    return tuple(map(slice, start.tolist(), stop.tolist()))


@contextmanager
def _open(path: Path) -> Iterator[tuple[Any, str]]:
    """The array, and a letter for each of its axes."""
    if path.suffix.lower() == ".npy":
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        yield array, "tczyx"[-array.ndim :]
    elif path.is_dir():
        yield _finest_level(zarr.open(path, mode="r"))
    else:
        with tifffile.TiffFile(path) as tiff, tiff.series[0].aszarr(level=0) as store:
            axes = tiff.series[0].axes.lower()
            # A plain stack does not say what its pages are.
            unnamed = next((axis for axis in axes if axis in "qit"), "z")
            yield zarr.open(store, mode="r"), axes if "z" in axes else axes.replace(unnamed, "z", 1)


def _finest_level(node: Any) -> tuple[Any, str]:
    if isinstance(node, zarr.Array):
        return node, "tczyx"[-node.ndim :]
    about = node.attrs.get("ome", node.attrs)
    if "multiscales" not in about:
        return _finest_level(node["0"])  # bioformats2raw keeps the first image one level down.
    scales = about["multiscales"][0]
    array = node[scales["datasets"][0]["path"]]
    names = [axis["name"] if isinstance(axis, dict) else axis for axis in scales.get("axes", ())]
    return array, "".join(name[0].lower() for name in names) or "tczyx"[-array.ndim :]
