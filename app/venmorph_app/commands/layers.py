"""`venmorph layers train | predict | evaluate`."""

import argparse
from pathlib import Path

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import VenmorphError
from venmorph.io.file_names import printable
from venmorph.io.markdown import table as markdown_table
from venmorph.io.sheets import column_key
from venmorph.io.tables import csv_line
from venmorph_app.commands import common
from venmorph_app.commands.common import add_number, add_path, note

_SHAP_CELLS, _SHOWN_FEATURES = 500, 12


def add_to(subparsers: common.Subparsers) -> None:
    actions = subparsers.add_parser(
        "layers", help="give each cell its cortical layer"
    ).add_subparsers(required=True, metavar="ACTION")
    train = actions.add_parser("train", help="learn from cells with a layer column")
    add_path(train, "--out", "MODEL", required=True)
    train.set_defaults(run=run_train)
    predict = actions.add_parser(
        "predict", help="print the table with predicted_layer and probabilities"
    )
    add_path(predict, "--model", "PATH", required=True)
    add_path(predict, "--out", "DIR", "also write maps, counts and densities")
    add_number(predict, "--explain", 1, None, "print SHAP values for this cell, from 1")
    predict.set_defaults(run=run_predict)
    evaluate = actions.add_parser("evaluate", help="accuracy on held-out sections or strips")
    add_number(evaluate, "--buffer", 0.0, 100, "beside a held-out strip, in the table's unit")
    evaluate.set_defaults(run=run_evaluate)
    for parser in (train, predict, evaluate):
        parser.add_argument("table", type=Path, help="CSV with section, x_um and y_um")
        add_number(
            parser, "--section-thickness", 0.001, None, "cut into sections along z_um, in µm"
        )
    for parser in (train, evaluate):
        parser.add_argument(
            "--raters",
            nargs="+",
            default=[],
            metavar="COLUMN",
            help="default: layer, or else every layer_…",
        )
        add_number(parser, "--seed", 0, 0)


def run_train(args: argparse.Namespace) -> int:
    from venmorph.tissue.layers.cells import CellTable
    from venmorph.tissue.layers.evaluation import rater_agreement
    from venmorph.tissue.layers.model import Features, LayerModel

    if args.out.exists():
        raise VenmorphError(f"{args.out} exists already. Choose a new name.")
    table = CellTable.read(args.table, args.section_thickness)
    ratings = table.ratings(args.raters)
    features = Features.of(table, table.shape_columns)
    model = LayerModel.fit(table, features, ratings, args.seed)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(model.model_dump_json(), encoding="utf-8")

    print(printable(f"The model is in {args.out}. Layers: {', '.join(model.layers)}.") + "\n")
    sample = np.random.default_rng(args.seed).permutation(features.values)[:_SHAP_CELLS]
    print(
        _largest("Mean absolute SHAP", model.features, np.abs(model.shap(sample)).mean(axis=(0, 1)))
    )
    if pairs := rater_agreement(ratings):
        rows = (
            [" and ".join(p.raters), p.n_cells, f"{p.share_equal:.3f}", kappa and f"{kappa:.3f}"]
            for p, kappa in ((pair, pair.cohen_kappa) for pair in pairs)
        )
        print(markdown_table(["Raters", "Cells", "Share equal", "Cohen's kappa"], rows))
    return 0


def run_predict(args: argparse.Namespace) -> int:
    from venmorph.tissue.layers.cells import CellTable
    from venmorph.tissue.layers.maps import densities, layer_map
    from venmorph.tissue.layers.model import LayerModel

    model = LayerModel.load(args.model)
    table = CellTable.read(args.table, args.section_thickness)
    sheet = table.sheet
    if (args.explain or 0) > len(sheet):
        raise VenmorphError(f"There is no row {args.explain}: the table has {len(sheet)}.")
    features = model.features_of(table)
    probabilities = model.probabilities(features.values)
    called = np.array(model.layers)[probabilities.argmax(axis=1)]

    added = ["predicted_layer", *(f"p_{layer}" for layer in model.layers)]
    kept = [i for i, key in enumerate(sheet.keys) if key not in set(map(column_key, added))]
    lines = [csv_line([*(sheet.header[i] for i in kept), *added])]
    for row, layer, p in zip(
        sheet.rows, called.tolist(), probabilities.astype(float).round(4).tolist(), strict=True
    ):
        lines.append(csv_line([*(row[i] for i in kept), layer, *p]))
    print("".join(lines), end="")

    if args.explain:
        i = args.explain - 1
        values = model.shap(features.values[i : i + 1])[0, probabilities[i].argmax()]
        note(_largest(f"SHAP for {called[i]}, row {args.explain}", model.features, values))
    if args.out:
        folder = common.OutputFolder(args.out, [args.table, args.model])
        counts = "".join(map(csv_line, densities(table, called)))
        folder.write(
            "layers", {"_cells.csv": "".join(lines).encode(), "_counts.csv": counts.encode()}
        )
        for section, rows in table.by_section():
            picture = layer_map(table.xy[rows], called[rows], model.layers, table.unit)
            folder.write(section.replace("/", "_"), {"_layer_map.png": picture})
    return 0


def run_evaluate(args: argparse.Namespace) -> int:
    from venmorph.tissue.layers.cells import CellTable
    from venmorph.tissue.layers.evaluation import evaluate

    table = CellTable.read(args.table, args.section_thickness)
    evaluation = evaluate(table, table.ratings(args.raters), args.buffer, args.seed)
    print(evaluation.model_dump_json(indent=1))
    return 0


def _largest(title: str, names: list[str], values: Floats) -> str:
    order = np.argsort(-np.abs(values))[:_SHOWN_FEATURES]
    return markdown_table(["Feature", title], ([names[i], f"{values[i]:.3f}"] for i in order))
