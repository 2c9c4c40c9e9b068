"""Rebuild the shipped model folder: `python -m venmorph.training.shipped DATA`.

DATA holds `study/morphometrics.csv` and `study/cells.csv`. With `--network`, the float weights
from `shipped_network` are exported too. The real files in DATA check that export and train nothing.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from venmorph.models.folder import NETWORK, SHIPPED
from venmorph.qc import run_checks
from venmorph.training.dataset import of_table
from venmorph.training.pipeline import finish_folder
from venmorph.training.real_cells import all_real_cells
from venmorph.training.study_table import StudyTable
from venmorph.verdict import scope
from venmorph.verdict.preparation import prepare

SEED = 0
INT8_CHECK = "int8_check.json"
_CALIBRATION_CELLS, _CALIBRATION_SEED = 40, 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--network", type=Path, help="float weights to export as int8")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    if args.network:
        _export_network(args.network, args.data, args.out)
    cells = of_table(StudyTable.in_folder(args.data / "study"))
    trained_on = (
        f"The table models were trained on {len(cells)} real human cells (Banovac et al. 2025), "
        "and the network on synthetic cells only."
    )
    manifest = finish_folder(cells, args.out, SEED, trained_on)
    print("Model version", manifest.version)


def _export_network(weights: Path, data: Path, out: Path) -> None:
    from safetensors.torch import load_file

    from venmorph.training.export import compare, export_int8, require_same_labels
    from venmorph.training.network import Network
    from venmorph.training.pictures import grown_pictures, pictures_of

    network = Network(n_classes=2)
    network.load_state_dict(load_file(weights))
    int8 = export_int8(network, grown_pictures(_CALIBRATION_CELLS, _CALIBRATION_SEED)[0])
    cells = (
        c.neuron for c in all_real_cells(data) if not scope.unusable_because(run_checks(c.neuron))
    )
    trees = (prepare(neuron).tree for neuron in cells)
    real = np.stack([pictures_of(tree) for tree in trees if not any(scope.foreign_because(tree))])
    agreement = compare(network, int8, real)
    print(agreement)
    require_same_labels(agreement)
    (out / NETWORK).write_bytes(int8)
    (out / INT8_CHECK).write_text(json.dumps(asdict(agreement)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
