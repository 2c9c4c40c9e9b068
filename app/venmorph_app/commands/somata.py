"""`venmorph somata locate | train | evaluate`."""

import argparse
import json
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from venmorph.core import extras
from venmorph.core.types import Floats
from venmorph.errors import VenmorphError
from venmorph.io.tables import csv_line
from venmorph.tissue import somata
from venmorph_app.commands import common
from venmorph_app.commands.common import add_number, add_path, at_least


def add_to(subparsers: common.Subparsers) -> None:
    actions = subparsers.add_parser("somata", help="find the somata in a volume").add_subparsers(
        required=True, metavar="ACTION"
    )
    locate = actions.add_parser("locate", help="print the centres as CSV")
    locate.add_argument("volume", type=Path, help="3D TIFF, OME-Zarr or .npy")
    add_number(locate, "--diameter", 0.1, somata.DIAMETER_UM, "of a typical soma, in µm")
    add_number(locate, "--threshold", 0.0, somata.THRESHOLD, "the least score")
    add_path(
        locate,
        "--model",
        "PATH",
        "from `somata train`; it replaces the diameter, threshold and --dark",
    )
    add_number(locate, "--block", 16, somata.BLOCK_VOXELS, "in voxels")
    locate.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler whose workers see the volume's path"
    )
    add_path(locate, "--out", "CSV")
    locate.set_defaults(run=run_locate)

    train = actions.add_parser("train", help="learn from centre points")
    train.add_argument("volumes", nargs="+", type=Path, metavar="VOLUME")
    add_path(train, "--centres", "CSV", "z_um, y_um, x_um; and volume, for several", required=True)
    add_path(train, "--out", "MODEL", required=True)
    add_number(train, "--steps", 20, somata.N_STEPS)
    add_number(train, "--trials", 1, somata.N_TRIALS)
    train.set_defaults(run=run_train)

    evaluate = actions.add_parser("evaluate", help="score centres against the truth")
    evaluate.add_argument("found", type=Path, help="CSV of centres, or a label image")
    evaluate.add_argument("truth", type=Path, help="likewise")
    add_number(
        evaluate,
        "--border",
        0.0,
        None,
        "to leave out (default: half the tolerance, where the volume's size is known), in µm",
    )
    add_path(evaluate, "--volume", "PATH", "gives the size, if no label image does")
    add_path(evaluate, "--regions", "PATH", "a label image of regions, for their densities")
    evaluate.add_argument(
        "--frame", type=_zyx, default="20,50,50", metavar="Z,Y,X", help="a counting frame, in µm"
    )
    evaluate.add_argument(
        "--grid",
        type=_zyx,
        default="40,100,100",
        metavar="Z,Y,X",
        help="the frames' spacing, in µm",
    )
    evaluate.set_defaults(run=run_evaluate)

    for parser in (locate, train, evaluate):
        parser.add_argument(
            "--voxel-size",
            type=_zyx,
            required=parser is not evaluate,
            metavar="Z,Y,X",
            help="in µm",
        )
        add_number(parser, "--channel", 0, None)
    for parser in (locate, train):
        parser.add_argument(
            "--dark", action="store_true", help="the somata are darker than the tissue"
        )
    for parser in (train, evaluate):
        add_number(parser, "--tolerance", 0.001, somata.TOLERANCE_UM, "in µm")
        add_number(parser, "--seed", 0, 0)


def _zyx(text: str) -> Floats:
    try:
        z, y, x = map(at_least(0.001), text.split(","))
    except (ValueError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(
            "must be three positive numbers, such as 2,1.6,1.6"
        ) from None
    return np.array([z, y, x])


def run_locate(args: argparse.Namespace) -> int:
    extras.require("somata")
    from venmorph.tissue.somata.detector import Detector
    from venmorph.tissue.somata.locate import locate
    from venmorph.tissue.somata.volumes import Volume

    if args.out and args.out.suffix.lower() in (".npy", ".tif", ".tiff"):
        raise VenmorphError("--out is the CSV to write, not a volume.")
    if args.model:
        detector = Detector.load(args.model, args.voxel_size)
    elif not 1 <= args.diameter / args.voxel_size.min() <= 200:
        raise VenmorphError(
            "A soma must be 1 to 200 voxels wide. Give --diameter and --voxel-size in µm."
        )
    else:
        detector = Detector.plain(args.voxel_size, args.diameter, args.dark, args.threshold)
    with _cluster(args.cluster):
        found = locate(Volume(args.volume.absolute(), args.channel), detector, args.block)
    rows = (f"{z:.2f},{y:.2f},{x:.2f},{score:.4f}\n" for z, y, x, score in found)
    text = csv_line([*somata.AXES, "score"]) + "".join(rows)
    if args.out:
        args.out.write_text(text, encoding="utf-8")
    else:
        print(text, end="")
    return 0


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from distributed import Client

    client: AbstractContextManager[Any] = Client(address)
    return client


def run_train(args: argparse.Namespace) -> int:
    extras.require("somata", "train")
    from venmorph.tissue.somata.centres import with_centres
    from venmorph.tissue.somata.training import train_detector
    from venmorph.tissue.somata.volumes import Volume

    examples = with_centres([Volume(path, args.channel) for path in args.volumes], args.centres)
    if args.out.exists() and any(args.out.iterdir()):
        raise VenmorphError(f"{args.out} is not empty. Choose a new folder.")
    args.out.mkdir(parents=True, exist_ok=True)
    detector, score = train_detector(
        examples,
        args.voxel_size,
        is_dark=args.dark,
        tolerance=args.tolerance,
        n_steps=args.steps,
        n_trials=args.trials,
        seed=args.seed,
    )
    detector.save(args.out)
    print(
        f"The model is in {args.out}. "
        f"F1 on the tuning volumes, which flatters it: {score.f1 or 0:.3f}"
    )
    return 0


def run_evaluate(args: argparse.Namespace) -> int:
    extras.require("somata")
    from venmorph.tissue.somata.counting import Stereology
    from venmorph.tissue.somata.evaluation import evaluate
    from venmorph.tissue.somata.volumes import Volume

    report = evaluate(
        args.found,
        args.truth,
        tolerance=args.tolerance,
        voxel_size=args.voxel_size,
        border=args.border,
        volume=args.volume and Volume(args.volume, args.channel),
        stereology=args.regions
        and Stereology(Volume(args.regions), args.frame, args.grid, args.seed),
    )
    print(json.dumps(report, indent=1))
    return 0
