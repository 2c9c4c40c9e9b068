"""Train the shipped network on grown cells: `python -m venmorph.training.shipped_network`."""

import argparse
import logging
from pathlib import Path

import numpy as np
from safetensors.torch import save_file

from venmorph.labels import VON_ECONOMO
from venmorph.training.cnn import train_network
from venmorph.training.pictures import grown_pictures
from venmorph.training.recipe import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the float weights, as safetensors")
    parser.add_argument("--cells", type=int, default=6000)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pretrained", type=Path, help="VGG16 weights, in place of the download")
    args = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("venmorph").setLevel(logging.INFO)

    args.out.parent.mkdir(parents=True, exist_ok=True)
    pictures, labels = grown_pictures(args.cells, args.seed)
    recipe = Recipe(args.epochs, 24, 3e-4, label_smoothing=0.02, frozen_blocks=3, seed=args.seed)
    classes = (np.array(labels) == VON_ECONOMO).astype(int)
    network = train_network(
        pictures, classes, recipe, args.out.with_suffix(".checkpoint"), args.pretrained
    )
    # Half precision loses far less than the int8 export that follows.
    state = {
        name: (value.half() if value.ndim == 4 else value).contiguous()
        for name, value in network.state_dict().items()
    }
    save_file(state, args.out)


if __name__ == "__main__":
    main()
