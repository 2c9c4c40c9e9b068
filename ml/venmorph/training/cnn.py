"""Train the network, from a checkpoint where there is one."""

import hashlib
import logging
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from venmorph.core.types import Ints
from venmorph.models.folder import NETWORK
from venmorph.models.prepared import SHIPPED
from venmorph.training.grown import Pictures
from venmorph.training.network import Network
from venmorph.training.recipe import Recipe

log = logging.getLogger(__name__)
# The head starts from nothing, so it must learn faster than the pretrained layers.
_HEAD_RATE_FACTOR = 10
_N_SAVES, _MIN_STEPS_BETWEEN_SAVES = 30, 25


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
    images = torch.from_numpy(pictures).flatten(0, 1).unsqueeze(1)
    targets = torch.from_numpy(np.repeat(classes, pictures.shape[1])).long().to(device)
    class_weight = len(targets) / torch.bincount(targets)

    if recipe.width is None:
        network = Network.from_served(len(class_weight), SHIPPED / NETWORK)
    else:
        sample = images[torch.randperm(len(images))[:24]] / 255
        network = Network.from_imagenet(len(class_weight), recipe.width, recipe.pretrained, sample)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    groups = (list(network.features.parameters()), [network.head.weight, network.bias])
    optimiser = torch.optim.Adam([{"params": group} for group in groups], fused=True)
    run = hashlib.sha256(repr(recipe).encode() + classes.tobytes() + pictures[::17].tobytes())
    done = _resume(checkpoint, run.hexdigest(), network, optimiser)

    batches, losses = _batches(len(images), recipe), []
    between_saves = max(len(batches) // _N_SAVES, _MIN_STEPS_BETWEEN_SAVES)
    frozen, tuned = network.split(0)
    in_bfloat16 = _has_fast_bfloat16(device)
    for step in range(done, len(batches)):
        if step == max(done, round(recipe.freeze_after * len(batches))):
            frozen, tuned = network.split(recipe.frozen_blocks)
        warm_up = min((step + 1) / (0.03 * len(batches)), 1)
        cosine = (1 + math.cos(math.pi * step / len(batches))) / 2
        for group, factor in zip(optimiser.param_groups, (1, _HEAD_RATE_FACTOR), strict=True):
            group["lr"] = factor * recipe.learning_rate * warm_up * cosine
        batch = torch.from_numpy(batches[step])
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
            maps = frozen(_flipped(images[batch].to(device) / 255))
            logits = network.logits(network.head(tuned(maps)))
        loss = torch.nn.functional.cross_entropy(
            logits.float(), targets[batch], class_weight, label_smoothing=recipe.label_smoothing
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


def _batches(n_images: int, recipe: Recipe) -> list[Ints]:
    rng = np.random.default_rng(recipe.seed)
    n_batches = math.ceil(n_images / recipe.batch_size)
    return [
        batch
        for _ in range(recipe.epochs)
        for batch in np.array_split(rng.permutation(n_images), n_batches)
    ]


def _flipped(images: Tensor) -> Tensor:
    """Batches are shuffled, so flipping by position in the batch is flipping at random."""
    images[1::2] = images[1::2].flip(2)
    images[len(images) // 2 :] = images[len(images) // 2 :].flip(3)
    return images


def _has_fast_bfloat16(device: torch.device) -> bool:
    """A processor without it emulates bfloat16, many times slower than float32."""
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
