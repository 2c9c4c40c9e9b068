"""Open TIFF, OME-Zarr, .npy, PNG and JPEG files, with what each says of its axes and voxels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
import zarr
from PIL import Image

from venmorph.io.units import MICROMETRES_PER, unit_named

TIFF_ENDINGS = (".tif", ".tiff")
_PICTURE_ENDINGS = (".png", ".jpg", ".jpeg")
ENDINGS = (*TIFF_ENDINGS, *_PICTURE_ENDINGS, ".npy", ".zarr", ".ome")
# A plain TIFF's resolution is usually a screen's or a printer's, whose pixels are far larger.
_LARGEST_STATED_PIXEL_UM = 5.0
_UM_PER_TIFF_UNIT = {2: 25_400.0, 3: 10_000.0, 4: 1_000.0, 5: 1.0}


@dataclass(frozen=True)
class ImageFile:
    array: Any
    axes: str
    """A letter for each: z, y, x, c, t, s for a colour's parts, and any other where not known."""
    voxel_um: dict[str, float] = field(default_factory=dict)


@contextmanager
def opened(path: Path, is_labels: bool) -> Iterator[ImageFile]:
    if path.suffix.lower() == ".npy":
        yield _unnamed(np.load(path, mmap_mode="r", allow_pickle=False))
    elif path.suffix.lower() in _PICTURE_ENDINGS:
        yield _unnamed(_picture(path, is_labels, path.stat().st_mtime_ns))
    elif not path.is_dir():
        with _tiff(path) as file:
            yield file
    elif planes := [p for p in path.glob("[!.]*") if p.suffix.lower() in TIFF_ENDINGS]:
        planes.sort(key=_in_order)
        with _tiff(planes[0]) as first, tifffile.TiffSequence(planes, sort=False) as stack:
            yield ImageFile(zarr.open(stack.aszarr(), mode="r"), "z" + first.axes, first.voxel_um)
    else:
        yield _finest_level(zarr.open(path, mode="r"))


def _in_order(plane: Path) -> str:
    """Plane 2 comes before plane 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), plane.name)


def _unnamed(array: Any) -> ImageFile:
    is_colour = array.ndim >= 3 and array.shape[-1] in (3, 4)
    return ImageFile(array, ("qqzyxs" if is_colour else "qqzyx")[-array.ndim :])


@lru_cache(1)
def _picture(path: Path, is_labels: bool, _changed: int) -> Any:
    """These cannot be read in parts. In a palette, labels are the indices."""
    with Image.open(path) as image:
        is_plain = image.mode.startswith(("I", "F")) or image.mode in ("L", "P" * is_labels)
        return np.asarray(image if is_plain else image.convert("RGB"))


@contextmanager
def _tiff(path: Path) -> Iterator[ImageFile]:
    with tifffile.TiffFile(path) as tiff:
        # A stack that was written plane by plane has a series for each.
        is_appended = tiff.is_shaped and len(tiff.series) > 1
        with (
            tifffile.TiffFile(path, is_shaped=False) if is_appended else tiff as whole,
            whole.series[0].aszarr(level=0) as store,
        ):
            axes = whole.series[0].axes.lower()
            if whole.pages.first.photometric not in (
                tifffile.PHOTOMETRIC.RGB,
                tifffile.PHOTOMETRIC.YCBCR,
            ):
                axes = axes.replace("s", "c")
            yield ImageFile(zarr.open(store, mode="r"), axes, _tiff_voxel(whole))


def _in_um(size: Any, unit: Any) -> float:
    name = unit_named(str(unit).replace("\\u00B5", "u"))
    return float(size or 0) * MICROMETRES_PER.get(name, 0)


def _tiff_voxel(tiff: tifffile.TiffFile) -> dict[str, float]:
    page = tiff.pages.first
    if tiff.ome_metadata:
        pixels = ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")
        about = {} if pixels is None else pixels.attrib
        keys = {axis: f"PhysicalSize{axis.upper()}" for axis in "zyx"}
        return {a: _in_um(about.get(key), about.get(f"{key}Unit", "um")) for a, key in keys.items()}
    pixel = {axis: 1 / n for axis, n in zip("xy", page.resolution, strict=True) if n}
    if stated := tiff.imagej_metadata:
        sizes = pixel | {"z": stated.get("spacing", 0)}
        return {a: _in_um(n, stated.get(f"{a}unit", stated.get("unit"))) for a, n in sizes.items()}
    sizes = {axis: n * _UM_PER_TIFF_UNIT.get(page.resolutionunit, 0) for axis, n in pixel.items()}
    return {axis: n for axis, n in sizes.items() if n <= _LARGEST_STATED_PIXEL_UM}


def _finest_level(node: Any) -> ImageFile:
    if isinstance(node, zarr.Array):
        return _unnamed(node)
    about = node.attrs.get("ome", node.attrs)
    if "multiscales" not in about:
        return _finest_level(node["0"])  # bioformats2raw keeps the first image one level down.
    scales = about["multiscales"][0]
    finest = scales["datasets"][0]
    array = node[finest["path"]]
    axes = [
        a if isinstance(a, dict) else {"name": a}
        for a in scales.get("axes", "tczyx"[-array.ndim :])
    ]
    names = [axis["name"][0].lower() for axis in axes]
    steps = [
        step["scale"]
        for level in (finest, scales)
        for step in level.get("coordinateTransformations", ())
        if "scale" in step
    ]
    sizes = np.prod(steps, axis=0).tolist() if steps else []
    voxel = {n: _in_um(size, a.get("unit")) for n, a, size in zip(names, axes, sizes, strict=False)}
    return ImageFile(array, "".join(names), voxel)
