"""Sections and volumes on disk, read a block at a time. A section is a volume of one plane."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import DecompressionBombError

from venmorph.core.types import Floats, Ints
from venmorph.errors import ReadError
from venmorph.tissue.somata import BLOCK_PIXELS, BLOCK_VOXELS
from venmorph.tissue.somata.image_files import ImageFile, opened

Box = tuple[slice, ...]
# Along an axis with no name, up to this many entries may be channels.
_FEW = 4
_FAULTS = (
    OSError,
    ValueError,
    LookupError,
    EOFError,
    RuntimeError,
    SyntaxError,
    DecompressionBombError,
)


@dataclass(frozen=True)
class Volume:
    """An image file as z, y, x. It holds no data, so workers can be sent it."""

    path: Path
    channel: int | None = None
    axes: str | None = None
    """Such as "czyx", in place of what the file says. Axes of length one may be left out."""
    is_labels: bool = False
    image: int | None = None
    """Which of several in the file."""

    @cached_property
    def shape(self) -> tuple[int, ...]:
        with self._opened() as (file, axes):
            return tuple(int(file.array.shape[axes.index(a)]) if a in axes else 1 for a in "zyx")

    @property
    def is_section(self) -> bool:
        return self.shape[0] == 1

    @cached_property
    def is_colour(self) -> bool:
        with self._opened() as (_, axes):
            return "s" in axes

    def voxel_size(self, given: Floats | None = None) -> Floats:
        """Settle the voxel's size in µm.

        It may be given for z, y and x, for y and x, or for all three. Otherwise it is as the file
        states it.
        """
        if given is None:
            with self._opened() as (file, _):
                given = np.array(
                    [file.voxel_um.get(axis, 0.0) for axis in "zyx"[self.is_section :]]
                )
        if not (given > 0).all() or (len(given) == 2 and not self.is_section):
            wanted = "Y,X" if self.is_section else "Z,Y,X"
            raise ReadError(
                f"The voxel size of {self.path.name} is not known. Give --voxel-size {wanted}."
            )
        size = np.pad(given.astype(float), (3 - len(given), 0), "edge")
        return np.append(size[1:].max(), size[1:]) if self.is_section else size

    def read(self, box: Box = (slice(None),) * 3, in_colour: bool = False) -> NDArray[Any]:
        """Read a box of voxels.

        A colour image is read as grey, unless `in_colour` keeps its parts as a last axis.
        """
        with self._opened() as (file, axes):
            chosen = dict(zip("zyx", box, strict=True)) | {"s": slice(3)}
            index = tuple(chosen.get(axis, (self.channel or 0) * (axis == "c")) for axis in axes)
            kept = [axis for axis in axes if axis in chosen]
            block = np.array(file.array[index]).transpose(
                [kept.index(a) for a in chosen if a in kept]
            )
        block = block if "z" in kept else block[None]
        return block.mean(axis=-1, dtype=np.float32) if "s" in kept and not in_colour else block

    def crop(
        self, voxel_size: Floats, place_um: Floats, window_um: float
    ) -> tuple[NDArray[Any], tuple[float, float, float, float]]:
        """Cut out the plane through a place, with its left, right, bottom and top in µm."""
        middle = place_um / voxel_size
        half = np.array([0, 1, 1]) * window_um / 2 / voxel_size
        if ((middle < -1) | (middle > self.shape)).any():
            raise ReadError(f"Some somata lie outside {self.path.name}. Is it their image?")
        low, high = (
            np.clip(np.round(middle + s * half), 0, np.array(self.shape) - 1).astype(int)
            for s in (-1, 1)
        )
        pixels = self.read(box(low, high + 1), in_colour=True)[0]
        _, top, left = (low - 0.5) * voxel_size
        _, bottom, right = (high + 0.5) * voxel_size
        return pixels / (pixels.max() or 1), (left, right, bottom, top)

    def blocks(self, size: int | None = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the first voxel of each block, and one past its last."""
        size = size or (BLOCK_PIXELS if self.is_section else BLOCK_VOXELS)
        for corner in itertools.product(*(range(0, n, size) for n in self.shape)):
            yield np.array(corner), np.minimum(np.array(corner) + size, self.shape)

    @contextmanager
    def _opened(self) -> Iterator[tuple[ImageFile, str]]:
        # Opening afresh for each block lets a memory map give its pages back.
        try:
            with opened(self.path, self.is_labels, self.image) as file:
                yield file, self._settled_axes(file)
        except _FAULTS as error:
            raise ReadError(
                f"{self.path.name} is not a readable TIFF, OME-Zarr, .npy, PNG or JPEG image: "
                f"{error}"
            ) from None

    def _settled_axes(self, file: ImageFile) -> str:
        """Give each axis a letter: z, y, x, c to choose from, s for colour, or - for length one."""
        shape = tuple(file.array.shape)
        name = self.path.name
        sizes = [n for n in shape if n > 1]
        if (
            len(file.axes) != len(shape)
            or len(sizes) < 2
            or np.dtype(file.array.dtype).kind not in "buif"
        ):
            raise ReadError(f"{name} is no section or volume of numbers: its shape is {shape}.")
        stated = self.axes.lower() if self.axes else file.axes
        if len(stated) == len(shape):
            stated = "".join(axis for axis, n in zip(stated, shape, strict=True) if n > 1)
        stated = stated if self.channel is None else stated.replace("s", "c")
        axes = self._guessed(stated.replace("t", "c"), sizes)
        if (
            len(set(axes)) != len(sizes)
            or len(axes) != len(sizes)
            or not {*"yx"} <= {*axes} <= {*"zyxcs"}
        ):
            raise ReadError(
                f"{name} has the shape {shape}, and it is not clear which axis is which. "
                "Name them with --axes, such as CZYX or ZCYX."
            )
        if "s" in axes and self.is_labels:
            raise ReadError(
                f"{name} is a colour picture. Export labels with a number for each soma."
            )
        n_channels = sizes[axes.index("c")] if "c" in axes else 1
        if (self.channel is None and "c" in axes) or (self.channel or 0) >= n_channels:
            raise ReadError(
                f"{name} has {n_channels} channels or time points. Choose one with --channel, "
                "from 0. If they are planes, say so with --axes, such as ZYX."
            )
        letters = iter(axes)
        return "".join(next(letters) if n > 1 else "-" for n in shape)

    def _guessed(self, stated: str, sizes: list[int]) -> str:
        """Guess the axes that have no name. One that stays in doubt keeps its letter."""
        unnamed = sorted(
            (i for i, a in enumerate(stated[: len(sizes)]) if a not in "zyxcs"),
            key=sizes.__getitem__,
        )
        lengths = [sizes[i] for i in unnamed]
        guess = ""
        if len(unnamed) == 1:
            is_chosen_from = self.channel is not None and lengths[0] <= _FEW and "c" not in stated
            guess = "c" if "z" in stated or is_chosen_from else "z"
        elif len(unnamed) == 2 and lengths[0] <= _FEW < lengths[1]:
            guess = "cz"
        settled = dict(zip(unnamed, guess, strict=False))
        return "".join(settled.get(i, axis) for i, axis in enumerate(stated))


def box(start: Ints, stop: Ints) -> Box:
    return tuple(map(slice, start.tolist(), stop.tolist()))
