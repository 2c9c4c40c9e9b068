"""Train the shipped network on grown cells: `python -m venmorph.training.shipped_network FILE`."""

import argparse
import logging
from pathlib import Path

from venmorph.labels import VON_ECONOMO
from venmorph.training.cnn import train_network
from venmorph.training.export import to_onnx
from venmorph.training.grown import grown, pictures_of
from venmorph.training.recipe import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the ONNX file")
    parser.add_argument("--cells", type=int, default=24_000)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--width", type=float, default=1 / 8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pretrained", type=Path, help="VGG16 weights, in place of the download")
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("venmorph").setLevel(logging.INFO)

    pictures, labels = grown(pictures_of, args.cells, args.seed)
    recipe = Recipe(
        width=args.width,
        pretrained=args.pretrained,
        epochs=args.epochs,
        learning_rate=2e-3,
        label_smoothing=0.02,
        frozen_blocks=2,
        freeze_after=0.15,
        seed=args.seed,
    )
    is_ven = (labels == VON_ECONOMO).astype(int)
    network = train_network(pictures, is_ven, recipe, args.out.with_suffix(".checkpoint"))
    args.out.write_bytes(to_onnx(network))


if __name__ == "__main__":
    main()
