"""Image files as microscopes and libraries write them."""

import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image

from venmorph import ReadError
from venmorph.tissue.somata.volumes import Volume

STACK = np.random.default_rng(0).integers(0, 4000, (12, 20, 24), np.uint16)
TWO = np.stack([0 * STACK, STACK])
GREY = {"photometric": "minisblack"}


@pytest.mark.parametrize(
    ("array", "options"),
    [
        (STACK, {"compression": "lzw"}),
        (STACK, {"imagej": True}),
        (STACK, {"ome": True}),
        (STACK, {"metadata": None, "bigtiff": True, "tile": (16, 16)}),
        (STACK[None], {}),
        (STACK[None, None], {"ome": True}),
        (STACK[..., None], {}),
    ],
)
def test_one_stack_in_many_tiffs(tmp_path, array, options):
    tifffile.imwrite(tmp_path / "a.tif", array, **options)
    assert np.array_equal(Volume(tmp_path / "a.tif").read(), STACK)


def test_stacks_written_plane_by_plane(tmp_path):
    (tmp_path / "planes").mkdir()
    for z, plane in enumerate(STACK):
        tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
        tifffile.imwrite(tmp_path / "planes" / f"z{z}.tif", plane)
    for name in ("a.tif", "planes"):
        assert np.array_equal(Volume(tmp_path / name).read(), STACK)


@pytest.mark.parametrize("array", [TWO, TWO.swapaxes(0, 1)])
@pytest.mark.parametrize("options", [GREY, {"ome": True, **GREY}, {"imagej": True}])
def test_channels_are_never_taken_for_planes(tmp_path, array, options):
    tifffile.imwrite(path := tmp_path / "a.tif", array, **options)
    with pytest.raises(ReadError, match=r"--channel|--axes"):
        Volume(path).read()
    try:
        found = Volume(path, 1).read()
    except ReadError as error:
        assert "--axes" in str(error) and options != GREY
        found = Volume(path, 1, "CZYX" if len(array) == 2 else "ZCYX").read()
    assert np.array_equal(found, STACK)


def test_a_section_in_colour_or_in_channels(tmp_path):
    colour = np.random.default_rng(0).integers(0, 255, (20, 24, 3), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", colour)
    Image.fromarray(colour).convert("RGBA").save(tmp_path / "a.png")
    tifffile.imwrite(tmp_path / "c.tif", colour.transpose(2, 0, 1), imagej=True, **GREY)
    for name in ("a.tif", "a.png"):
        assert Volume(tmp_path / name).read()[0] == pytest.approx(colour.mean(axis=2))
    for name in ("a.tif", "c.tif"):
        assert np.array_equal(Volume(tmp_path / name, 2).read()[0], colour[..., 2])


def test_the_voxel_size_that_a_file_states(tmp_path):
    imagej = {"axes": "ZYX", "spacing": 2, "unit": "micron"}
    tifffile.imwrite(tmp_path / "a.tif", STACK, imagej=True, resolution=(4, 2), metadata=imagej)
    ome = {
        "PhysicalSizeZ": 2,
        "PhysicalSizeY": 500,
        "PhysicalSizeYUnit": "nm",
        "PhysicalSizeX": 0.25,
    }
    tifffile.imwrite(tmp_path / "a.ome.tif", STACK, metadata={"axes": "ZYX", **ome})
    group = zarr.open_group(tmp_path / "a.zarr", zarr_format=2)
    group.create_array("0", data=STACK)
    level = {"path": "0", "coordinateTransformations": [{"scale": [2, 0.5, 0.25]}]}
    axes = [{"name": axis, "unit": "micrometer"} for axis in "zyx"]
    group.attrs["multiscales"] = [{"axes": axes, "datasets": [level]}]
    for name in ("a.tif", "a.ome.tif", "a.zarr"):
        assert Volume(tmp_path / name).voxel_size() == pytest.approx([2, 0.5, 0.25])
    assert Volume(tmp_path / "a.tif").voxel_size(np.array([3])).tolist() == [3, 3, 3]

    tifffile.imwrite(
        tmp_path / "scan.tif", STACK[0], resolution=(2e4, 2e4), resolutionunit="centimeter"
    )
    assert Volume(tmp_path / "scan.tif").voxel_size()[1:] == pytest.approx([0.5, 0.5])
    tifffile.imwrite(tmp_path / "print.tif", STACK[0], resolution=(300, 300), resolutionunit="inch")
    with pytest.raises(ReadError, match="--voxel-size Y,X"):
        Volume(tmp_path / "print.tif").voxel_size()
