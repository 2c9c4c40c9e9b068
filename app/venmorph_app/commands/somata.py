"""`venmorph somata locate | train | evaluate`."""

import argparse
import json
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from venmorph.core.types import Floats
from venmorph.errors import ReadError, VenmorphError
from venmorph.io.sheets import Sheet, csv_line, load_sheet
from venmorph.tissue import somata
from venmorph_app.commands import common
from venmorph_app.commands.common import at_least

_AXES = ["z_um", "y_um", "x_um"]


def add_to(subparsers: common.Subparsers) -> None:
    actions = subparsers.add_parser("somata", help="find the somata in a volume").add_subparsers(
        required=True, metavar="ACTION"
    )
    locate = actions.add_parser("locate", help="print the centres as CSV")
    locate.add_argument("volume", type=Path, help="3D TIFF, OME-Zarr or .npy")
    locate.add_argument(
        "--diameter",
        type=at_least(0.1),
        default=somata.DIAMETER_UM,
        metavar="UM",
        help="of a typical soma (default %(default)g)",
    )
    locate.add_argument(
        "--threshold",
        type=at_least(0.0),
        default=somata.THRESHOLD,
        help="the least score (default %(default)g)",
    )
    locate.add_argument(
        "--model",
        type=Path,
        help="from `somata train`; it replaces the diameter, threshold and --dark",
    )
    locate.add_argument("--block", type=at_least(16), default=somata.BLOCK_VOXELS, metavar="VOXELS")
    locate.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler whose workers see the volume's path"
    )
    locate.add_argument("--out", type=Path, metavar="CSV")
    locate.set_defaults(run=run_locate)

    train = actions.add_parser("train", help="learn from centre points")
    train.add_argument("volumes", nargs="+", type=Path, metavar="VOLUME")
    train.add_argument(
        "--centres",
        type=Path,
        required=True,
        metavar="CSV",
        help="z_um, y_um, x_um; and volume, for several",
    )
    train.add_argument("--out", type=Path, required=True, metavar="MODEL")
    train.add_argument("--steps", type=at_least(20), default=somata.N_STEPS)
    train.add_argument("--trials", type=at_least(1), default=somata.N_TRIALS)
    train.set_defaults(run=run_train)

    evaluate = actions.add_parser("evaluate", help="score centres against the truth")
    evaluate.add_argument("found", type=Path, help="CSV of centres, or a label image")
    evaluate.add_argument("truth", type=Path, help="likewise")
    evaluate.add_argument(
        "--border",
        type=at_least(0.0),
        metavar="UM",
        help="to leave out (default: half the tolerance, where the volume's size is known)",
    )
    evaluate.add_argument("--volume", type=Path, help="gives the size, if no label image does")
    evaluate.add_argument(
        "--regions", type=Path, help="a label image of regions, for their densities"
    )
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
        parser.add_argument("--channel", type=at_least(0))
    for parser in (locate, train):
        parser.add_argument(
            "--dark", action="store_true", help="the somata are darker than the tissue"
        )
    for parser in (train, evaluate):
        parser.add_argument(
            "--tolerance",
            type=at_least(0.001),
            default=somata.TOLERANCE_UM,
            metavar="UM",
            help="default %(default)g",
        )
        parser.add_argument("--seed", type=at_least(0), default=0)


def _zyx(text: str) -> Floats:
    try:
        z, y, x = map(at_least(0.001), text.split(","))
    except (ValueError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(
            "must be three positive numbers, such as 2,1.6,1.6"
        ) from None
    return np.array([z, y, x])


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, ("dask", "distributed", "tifffile", "zarr", *modules))):
        raise VenmorphError(
            f'This needs more packages: run pip install ".[{extra}]" in the venmorph folder.'
        )


def run_locate(args: argparse.Namespace) -> int:
    _require("somata")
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
    text = csv_line([*_AXES, "score"]) + "".join(rows)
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
    _require("somata,train", "optuna", "torch")
    from venmorph.tissue.somata.training import train_detector
    from venmorph.tissue.somata.volumes import Volume

    sheet = load_sheet(args.centres, [*_AXES, "volume"] if len(args.volumes) > 1 else _AXES)
    names = [_volume_name(path.name) for path in args.volumes]
    owners = np.array(
        [_volume_name(n) for n in sheet.names("volume")]
        if "volume" in sheet
        else names * len(sheet)
    )
    if bare := [name for name in names if name not in owners or names.count(name) > 1]:
        raise ReadError(
            f"Each volume needs a name of its own and centres in {sheet.source}: "
            f"{', '.join(bare[:5])}."
        )
    if args.out.exists() and any(args.out.iterdir()):
        raise VenmorphError(f"{args.out} is not empty. Choose a new folder.")
    args.out.mkdir(parents=True, exist_ok=True)
    centres = _points(sheet)
    detector, score = train_detector(
        [
            (Volume(path, args.channel), centres[owners == name])
            for path, name in zip(args.volumes, names, strict=True)
        ],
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


def _volume_name(name: str) -> str:
    plain = Path(name).name.casefold()
    for ending in (".npy", ".tif", ".tiff", ".zarr", ".ome"):
        plain = plain.removesuffix(ending)
    return plain


def _points(sheet: Sheet) -> Floats:
    return np.column_stack([sheet.numbers(axis) for axis in _AXES])


def run_evaluate(args: argparse.Namespace) -> int:
    _require("somata")
    from venmorph.tissue.somata.counting import centres_of_labels, count_regions
    from venmorph.tissue.somata.matching import Score, tally
    from venmorph.tissue.somata.volumes import Volume

    def is_sheet(path: Path) -> bool:
        return path.suffix.lower() in (".csv", ".tsv", ".txt", ".gz")

    paths = (args.found, args.truth, args.regions, args.volume)
    images = {
        p: Volume(p, args.channel if p == args.volume else None)
        for p in paths
        if p and not is_sheet(p)
    }
    shapes = {image.shape for image in images.values()}
    if len(shapes) > 1:
        raise VenmorphError(f"The images differ in shape: {sorted(shapes)}.")
    if images and args.voxel_size is None:
        raise VenmorphError("An image needs --voxel-size.")
    if args.border and not images:
        raise VenmorphError("A border needs the volume's size: give --volume and --voxel-size.")
    if (args.frame > args.grid).any():
        raise VenmorphError("A counting frame must fit within the grid's spacing.")
    found, truth = (
        _points(load_sheet(path, _AXES, may_be_empty=True))
        if is_sheet(path)
        else centres_of_labels(images[path], args.voxel_size)
        for path in paths[:2]
    )
    border = args.border if args.border is not None else args.tolerance / 2 * bool(images)
    inner = (
        np.array([np.full(3, border), (np.array(shapes.pop()) - 1) * args.voxel_size - border])
        if border
        else None
    )
    report = Score.of(*tally(found, truth, args.tolerance, inner)).model_dump()
    report |= {"tolerance_um": args.tolerance, "border_um": border}
    if args.regions:
        counts = count_regions(
            found, truth, Volume(args.regions), args.voxel_size, args.frame, args.grid, args.seed
        )
        report["regions"] = [count.model_dump() for count in counts]
    print(json.dumps(report, indent=1))
    return 0
