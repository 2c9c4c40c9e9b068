import json
import shutil

import numpy as np
import pytest

import venmorph
from helpers import VEN, parse
from venmorph import ModelError, Models
from venmorph.models.folder import SHIPPED, Manifest, checksum, load_models, write_manifest
from venmorph.models.scorers import Tree, TreeSum
from venmorph.models.voters import Seat


def test_shap_of_an_and_gate_worked_by_hand():
    gate = Tree(
        [1, -1, 3, -1, -1],
        [2, 0, 4, 0, 0],
        [0, 0, 1, 0, 0],
        [0.5] * 5,
        [0, 0, 0, 0, 80],
        [4, 2, 2, 1, 1],
    )
    baseline, values = TreeSum.of([[gate]], 3, 0, "probability").shap(np.ones(3))
    assert [baseline, *values] == pytest.approx([20, 30, 30, 0])


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "models")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_a_damaged_or_newer_folder_is_refused(folder):
    (folder / "mars.npz").write_bytes(b"")
    with pytest.raises(ModelError, match="checksums"):
        Models.load(folder)
    edit_manifest(folder, lambda manifest: manifest.update(format=99))
    with pytest.raises(ModelError, match="format 99"):
        Models.load(folder)


def test_a_strangers_pickle_is_never_run(folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    np.savez(folder / "svm.npz", about=np.array([Trap()], object))
    edit_manifest(
        folder, lambda m: m["checksums"].update({"svm.npz": checksum(folder / "svm.npz")})
    )
    with pytest.raises(ModelError):
        Models.load(folder)
    assert not (tmp_path / "sprung").exists()


def test_the_card_is_of_the_shipped_models_which_stay_small():
    assert load_models(None).manifest.version in (SHIPPED / "MODEL_CARD.md").read_text()
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 30e6


def test_a_second_network_needs_only_a_seat(folder):
    shutil.copy(folder / "vgg16_bn.onnx", folder / "second.onnx")
    old = Manifest.read(folder)
    seat = Seat(key="b", title="B", weight=1, kind="network", file="second.onnx", view="soma")
    about = old.model_dump(include={"classes", "trained_on", "reference"})
    new = write_manifest(folder, [*old.voters, seat], **about)
    before, after = (venmorph.classify(parse(VEN), models=m) for m in (None, Models.load(folder)))
    assert after.models == before.models | {"b": before.models["vgg16_bn_soma"]}
    halfway = (before.p_von_economo + after.models["b"]) / 2
    assert after.p_von_economo == pytest.approx(halfway, abs=2e-4)
    assert new.version != old.version


def test_a_manifest_cannot_name_a_file_outside_its_folder(folder):
    shutil.copy(folder / "svm.npz", folder.parent)
    path = folder / "manifest.json"
    write_manifest(
        folder,
        Manifest.read(folder).voters,
        **Manifest.read(folder).model_dump(include={"classes", "trained_on", "reference"}),
    )
    path.write_text(path.read_text().replace('"svm.npz"', '"../svm.npz"'))
    with pytest.raises(ModelError):
        Models.load(folder)
