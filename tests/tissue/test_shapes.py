import io
import json

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from skimage import draw
from skimage.measure import regionprops_table

from helpers import DATA, needs_data, slow
from phantoms import found_well, phantom


def table(output):
    return pd.read_csv(io.StringIO(output[1]))


def bright_field(image):
    """As a Nissl stain looks: violet on white."""
    return (240 * np.exp(-image[..., None].clip(0) * [0.6, 1.0, 0.35])).astype(np.uint8)


@slow
@pytest.mark.parametrize(
    ("extent", "voxel", "n_spindles", "is_nissl"),
    [
        ((1300, 1300), (0.7, 0.7), 200, False),
        ((1300, 1300), (0.7, 0.7), 200, True),
        ((130, 370, 370), (2, 1.2, 1.2), 100, False),
    ],
)
def test_spindles_are_found_once_with_their_size(
    cli, tmp_path, extent, voxel, n_spindles, is_nissl
):
    image, truth = phantom(0, extent, voxel, n_spindles, is_nissl)
    np.save(tmp_path / "a.npy", image)
    size = ",".join(map(str, voxel))
    well = found_well(
        table(cli("somata", "locate", tmp_path / "a.npy", "--voxel-size", size)), truth
    )
    print(f"{sum(well)} of {len(well)}")
    assert np.mean(well) >= (0.9 if is_nissl else 0.95)


def test_a_bright_field_section_in_any_blocks(cli, tmp_path):
    image, truth = phantom(1, (260, 260), (0.5, 0.5), 8)
    tifffile.imwrite(
        path := tmp_path / "a.tif", bright_field(image), resolution=(2e4, 2e4), resolutionunit=3
    )
    whole = cli("somata", "locate", path)
    assert all(found_well(table(whole), truth))
    assert table(cli("somata", "locate", path, "--block", 200)).values == pytest.approx(
        table(whole).values, abs=0.011
    )
    cli("somata", "locate", path, "--out", found := tmp_path / "found.xlsx")
    pd.DataFrame(truth[:, :2], columns=["y_um", "x_um"]).to_csv(tmp_path / "truth.csv")
    report = cli("somata", "evaluate", found, tmp_path / "truth.csv", "--volume", path)
    assert json.loads(report[1])["f1"] > 0.95


def test_an_ellipse_worked_by_hand(cli, tmp_path):
    labels = np.zeros((1200, 1100), np.uint16)
    # It lies astride four blocks, 30° from x towards y.
    labels[draw.ellipse(1020, 1025, 14, 70, rotation=np.radians(-30))] = 300
    labels[draw.disk((2, 50), 9, shape=labels.shape)] = 301
    Image.fromarray(labels).save(path := tmp_path / "a_cp_masks.png")
    found = table(cli("somata", "measure", path, "--voxel-size", 0.5))
    columns = ["y_um", "x_um", "area_um2", "max_diameter_um", "min_diameter_um", "orientation_deg"]
    assert found[columns].values[0] == pytest.approx(
        [510, 512.5, np.pi * 245, 70, 14, 30], rel=0.01
    )
    assert found.touches_edge.tolist() == [0, 1]
    Image.fromarray(labels > 0).convert("L").save(path)
    assert "its own whole number" in cli("somata", "measure", path, "--voxel-size", 0.5)[2]


@needs_data
@pytest.mark.parametrize("name", ["Nmap_V2_A1_A2", "Nmap_V2_A2"])
@pytest.mark.parametrize("planes", [slice(None), 50])
def test_real_label_maps_as_scikit_image_measures_them(cli, tmp_path, name, planes):
    np.save(tmp_path / "a.npy", labels := np.load(DATA / "somata" / "xbrain_v2.npz")[name][planes])
    ours = table(cli("somata", "measure", tmp_path / "a.npy", "--voxel-size", 0.65))
    pairs = {
        "area": "volume_um3" if labels.ndim == 3 else "area_um2",
        "axis_major_length": "max_diameter_um",
        "axis_minor_length": "min_diameter_um",
    }
    theirs = regionprops_table(labels, properties=pairs, spacing=[0.65] * labels.ndim)
    for their_name, our_name in pairs.items():
        assert ours[our_name].values == pytest.approx(theirs[their_name], abs=0.006)
