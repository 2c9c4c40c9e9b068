import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import xgboost
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from helpers import DATA, needs_data
from venmorph import ModelError, Models
from venmorph.models import table
from venmorph.models.folder import SHIPPED, checksum, load_models
from venmorph.models.scorers import Tree, TreeSum

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(150, 4)), RNG.normal(size=(200, 4))
Y = (X[:, 0] + X[:, 1] ** 2 + RNG.normal(0, 0.3, 150) > 1).astype(int)
every_model = pytest.mark.parametrize("model", table.TABLE_MODELS.values())


@every_model
def test_the_scikit_learn_contract_and_a_round_trip(model, tmp_path):
    labels = np.array(["a", "b", "c"])
    with pytest.raises(NotFittedError):
        model().predict(X)
    fitted = clone(model(random_state=3)).fit(X, labels[X[:, :3].argmax(axis=1)])
    probabilities = fitted.predict_proba(NEW)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert fitted.score(NEW, labels[NEW[:, :3].argmax(axis=1)]) > 0.75
    with pytest.raises(ValueError, match="features"):
        fitted.predict(NEW[:, :2])
    fitted.save(tmp_path / "model.npz")
    loaded = model.load(tmp_path / "model.npz")
    assert np.array_equal(loaded.predict_proba(NEW), probabilities)
    assert (loaded.classes_.tolist(), loaded.get_params()) == (["a", "b", "c"], {"random_state": 3})


@every_model
def test_a_seed_fixes_the_fit(model):
    assert np.array_equal(*(model(1).fit(X, Y).predict_proba(NEW) for _ in range(2)))


@pytest.mark.parametrize(
    ("model", "ask"),
    [
        (table.Bart, lambda m: m.predict(NEW, scale="probability", type="mean", terms="y_hat")),
        (table.C50, lambda m: m.predict_proba(NEW)[:, 1]),
        (table.RandomForest, lambda m: m.predict_proba(NEW)[:, 1]),
        (table.XGBoost, lambda m: m.predict(xgboost.DMatrix(NEW))),
    ],
)
def test_stored_trees_answer_as_their_library_does(model, ask):
    assert model().fit(X, Y).predict_proba(NEW)[:, 1] == pytest.approx(
        ask(model().native(X, Y)), abs=1e-6
    )


def test_stored_hinges_are_earths_own_terms():
    model = table.Mars()
    assert model.fit(X, Y).scorers_[0].terms(NEW) == pytest.approx(
        model.native(X, Y).transform(NEW)[:, 1:]
    )


def test_stored_kernels_rank_as_the_svc_does():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    margins = make_pipeline(StandardScaler(), SVC()).fit(X, Y).decision_function(NEW)
    p = table.Svm().fit(X, Y).predict_proba(NEW)[:, 1]
    assert np.corrcoef(np.log(p / (1 - p)), margins)[0, 1] == pytest.approx(1)


def test_shap_values_are_xgboosts_own():
    theirs = table.XGBoost().native(X, Y).predict(xgboost.DMatrix(NEW[:10]), pred_contribs=True)
    scorer = table.XGBoost().fit(X, Y).scorers_[0]
    ours = [[*values, baseline] for baseline, values in map(scorer.shap, NEW[:10])]
    assert np.array(ours) == pytest.approx(theirs, abs=1e-4)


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
    edit_manifest(folder, lambda manifest: manifest.update(format=2))
    with pytest.raises(ModelError, match="format 2"):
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


def test_classifying_imports_no_service_no_torch_and_no_tissue_code():
    script = (
        "import sys, venmorph, pathlib;"
        "venmorph.classify(pathlib.Path(venmorph.__file__).parent / 'examples/synthetic_ven.swc');"
        "print(*{'torch', 'fastapi', 'venmorph_app', 'dask', 'venmorph.tissue', 'xgboost'}"
        " & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


@needs_data
def test_the_committed_command_rebuilds_the_table_models(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "venmorph.training.shipped", DATA, "--out", tmp_path], check=True
    )
    rebuilt, shipped = Models.load(tmp_path), load_models(None)
    medians = np.array(
        [[p[10] for p in group.percentiles.values()] for group in shipped.manifest.reference]
    )
    assert rebuilt.manifest.reference == shipped.manifest.reference
    # Other library versions draw other random numbers, so the bytes need not match.
    ours, theirs = (
        np.mean([m.predict_proba(medians) for m in x.tables.values()], axis=0)
        for x in (rebuilt, shipped)
    )
    assert ours == pytest.approx(theirs, abs=0.05)
