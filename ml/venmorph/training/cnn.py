"""Train the network, from a checkpoint where there is one."""

import hashlib
import logging
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from venmorph.core.types import Ints
from venmorph.training.network import Network
from venmorph.training.pictures import Pictures
from venmorph.training.recipe import Recipe

log = logging.getLogger(__name__)
# The head starts from nothing, so it must learn faster than the pretrained layers.
_HEAD_RATE_FACTOR = 10
# The views are trained as one. A little of the loss is on each alone, so that its own vote is true.
_WEIGHT_OF_VIEWS_ALONE = 0.2
_N_SAVES = 30
_MIN_STEPS_BETWEEN_SAVES = 25


def train_network(
    pictures: Pictures, classes: Ints, recipe: Recipe, checkpoint: Path | None = None
) -> Network:
    """Fit one network to all views of all cells, with random flips. Uses CUDA where present.

    Parameters
    ----------
    pictures
        Shape (cells, views, rows, columns).
    classes
        Each cell's class, counted from 0.
    checkpoint
        Where progress is saved. It is resumed only if it is of these same data and recipe.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(recipe.seed)
    images = torch.from_numpy(pictures)
    targets = torch.from_numpy(classes).long().to(device)
    class_weight = len(targets) / torch.bincount(targets)
    loss_of = nn.CrossEntropyLoss(class_weight, label_smoothing=recipe.label_smoothing)

    network = _started(recipe, len(class_weight), images)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    groups = (list(network.features.parameters()), [network.head.weight, network.bias])
    optimiser = torch.optim.Adam([{"params": group} for group in groups], fused=True)
    run = hashlib.sha256(repr(recipe).encode() + classes.tobytes() + pictures[::17].tobytes())
    done = _resume(checkpoint, run.hexdigest(), network, optimiser)

    batches = _batches(len(images), recipe)
    losses = []
    between_saves = max(len(batches) // _N_SAVES, _MIN_STEPS_BETWEEN_SAVES)
    layers = network.with_fixed(recipe.frozen_blocks)
    in_bfloat16 = _has_fast_bfloat16(device)
    for step in range(done, len(batches)):
        warm_up = min((step + 1) / (0.03 * len(batches)), 1)
        cosine = (1 + math.cos(math.pi * step / len(batches))) / 2
        for group, factor in zip(optimiser.param_groups, (1, _HEAD_RATE_FACTOR), strict=True):
            group["lr"] = factor * recipe.learning_rate * warm_up * cosine
        batch = torch.from_numpy(batches[step])
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
            logits = network.view_logits(_flipped(images[batch].to(device) / 255), layers).float()
        alone = torch.stack([loss_of(view, targets[batch]) for view in logits.unbind(1)]).mean()
        loss = torch.lerp(
            loss_of(logits.mean(dim=1), targets[batch]), alone, _WEIGHT_OF_VIEWS_ALONE
        )
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        losses.append(loss.detach())

        if len(losses) == between_saves or step + 1 == len(batches):
            mean = torch.stack(losses).mean()
            log.info("Network: step %d of %d, loss %.3f", step + 1, len(batches), mean)
            losses = []
            if checkpoint is not None:
                _save(checkpoint, run.hexdigest(), step + 1, network, optimiser)
    network.centre_head()
    return network.cpu().eval()


def _started(recipe: Recipe, n_classes: int, images: Tensor) -> Network:
    n_views = images.shape[1]
    if recipe.start:
        return Network.from_served(n_classes, n_views, recipe.start)
    sample = images[torch.randperm(len(images))[: 24 // n_views]].flatten(0, 1)[:, None] / 255
    return Network.from_imagenet(n_classes, n_views, recipe.pretrained, sample)


def _batches(n_cells: int, recipe: Recipe) -> list[Ints]:
    rng = np.random.default_rng(recipe.seed)
    n_batches = math.ceil(n_cells / recipe.batch_size)
    return [
        batch
        for _ in range(recipe.epochs)
        for batch in np.array_split(rng.permutation(n_cells), n_batches)
    ]


def _flipped(images: Tensor) -> Tensor:
    """Flip every second image. Batches are shuffled, so that is flipping at random.

    Only left and right are exchanged, since the heavier pole is always drawn upwards.
    """
    images[1::2] = images[1::2].flip(3)
    return images


def _has_fast_bfloat16(device: torch.device) -> bool:
    """Tell whether the device has bfloat16.

    A processor without it emulates it, many times slower than float32.
    """
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu._is_avx512_bf16_supported())


def _save(
    path: Path, run: str, step: int, network: Network, optimiser: torch.optim.Optimizer
) -> None:
    partial = path.with_suffix(".partial")
    state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
    torch.save({"run": run, "step": step, **state}, partial)
    partial.replace(path)


def _resume(path: Path | None, run: str, network: Network, optimiser: torch.optim.Optimizer) -> int:
    if path is None or not path.exists():
        return 0
    saved = torch.load(path, map_location="cpu", weights_only=True)
    if saved["run"] != run:
        return 0
    network.load_state_dict(saved["network"])
    optimiser.load_state_dict(saved["optimiser"])
    log.info("Network: resuming after step %d", saved["step"])
    return int(saved["step"])
