"""The soma finder and the layer model on public data."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from venmorph.core.types import Floats
from venmorph.io.markdown import table
from venmorph.io.sheets import load_sheet
from venmorph.tissue.layers.cells import CellTable
from venmorph.tissue.layers.evaluation import evaluate
from venmorph.tissue.layers.model import Features, LayerModel
from venmorph.tissue.somata.detector import Detector
from venmorph.tissue.somata.matching import Score, tally

if TYPE_CHECKING:
    from venmorph.tissue.somata.volumes import Volume

_VOXEL_SIZES = {"train": np.array([1.75, 1.6, 1.6]), "test": np.array([2.0, 1.6, 1.6])}
_TOLERANCE_UM = 7.5
_LAYER_SETS = (
    "human_h01_neurons",
    "rat_s1_nissl",
    "mouse_mpfc_starmap",
    "mouse_visp_baristaseq",
    "mouse_ss_osmfish",
)


def embryos(data: Path, split: str, folder: Path) -> list[tuple["Volume", Floats]]:
    """BBBC050's volumes, unpacked into a folder, with their centres in micrometres."""
    from venmorph.tissue.somata.volumes import Volume

    sheet = load_sheet(data / "somata" / "bbbc050_centres.csv", ["split", "volume", "z", "y", "x"])
    centres = np.column_stack([sheet.numbers(axis) for axis in "zyx"]) * _VOXEL_SIZES[split]
    in_split, owners = np.array(sheet.text("split")) == split, np.array(sheet.text("volume"))
    examples = []
    with np.load(data / "somata" / f"bbbc050_{split}_volumes.npz") as volumes:
        for name, volume in volumes.items():
            np.save(path := folder / f"{split}_{name}.npy", volume)
            examples.append((Volume(path), centres[in_split & (owners == name)]))
    return examples


def embryo_score(examples: list[tuple["Volume", Floats]], trained: Detector | None) -> Score:
    """Pooled over the test volumes, with no border left out."""
    from venmorph.tissue.somata.locate import locate

    voxel_size = _VOXEL_SIZES["test"]
    detector = replace(trained, voxel_size=voxel_size) if trained else Detector.plain(voxel_size)
    tallies = (tally(locate(v, detector)[:, :3], truth, _TOLERANCE_UM) for v, truth in examples)
    return Score.of(*np.sum(list(tallies), axis=0))


def somata(data: Path) -> str:
    from venmorph.tissue.somata.training import train_detector

    with tempfile.TemporaryDirectory() as folder:
        train, test = (embryos(data, split, Path(folder)) for split in ("train", "test"))
        trained, _ = train_detector(train, _VOXEL_SIZES["train"], tolerance=_TOLERANCE_UM)
        scores = {"No model": embryo_score(test, None), "U-Net": embryo_score(test, trained)}
    return table(
        ["Detector", "True nuclei", "Precision", "Recall", "F1"],
        (
            [
                name,
                s.true_positives + s.false_negatives,
                *(f"{x:.3f}" for x in (s.precision, s.recall, s.f1)),
            ]
            for name, s in scores.items()
        ),
    )


def layers(data: Path) -> str:
    rows = []
    for name in _LAYER_SETS:
        cells = CellTable.read(data / "layers" / f"{name}.csv.gz")
        result = evaluate(cells, cells.ratings(), buffer=100)
        folds = result.accuracy_by_fold.values()
        held_out = f"{len(folds)} {'strips' if 'strips' in result.method else 'sections'}"
        accuracy = f"{result.accuracy:.3f} ({min(folds):.2f}–{max(folds):.2f})"
        rows.append(
            [name, result.n_cells, held_out, accuracy, f"{100 * _changed_by_turning(cells):.2f} %"]
        )
    header = ["Accuracy (worst and best fold)", "Labels changed by turning"]
    return table(["Data", "Cells", "Held out", *header], rows)


def _changed_by_turning(cells: CellTable) -> float:
    """Turn by 37° and round to two decimals, as a saved table would be."""
    features = Features.of(cells, cells.shape_columns)
    model = LayerModel.fit(cells, features, cells.ratings())
    points = cells.xy @ np.array([1, 1j]) * np.exp(1j * np.radians(37))
    turned = model.features_of(
        replace(cells, xy=np.column_stack([points.real, points.imag]).round(2))
    )
    before, after = (model.probabilities(f.values).argmax(axis=1) for f in (features, turned))
    return float((before != after).mean())
