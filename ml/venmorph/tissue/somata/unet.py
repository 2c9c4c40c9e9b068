"""A small residual 3D U-Net that turns somata into Gaussian spots, and its training."""

import io
import logging
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial import KDTree
from torch import Tensor, nn

from venmorph.types import Floats

log = logging.getLogger(__name__)
MIN_SIGMA, MAX_SIGMA = 1.0, 3.5
_PATCH, _BATCH, _WIDTH = 32, 4, 8


class _Residual(nn.Module):
    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv3d(n_in, n_out, 3, padding=1, bias=False),
            nn.BatchNorm3d(n_out),
            nn.ReLU(),
            nn.Conv3d(n_out, n_out, 3, padding=1, bias=False),
            nn.BatchNorm3d(n_out),
        )
        self.shortcut = nn.Identity() if n_in == n_out else nn.Conv3d(n_in, n_out, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.body(maps) + self.shortcut(maps))


class UNet(nn.Module):
    """Every layer is local, so a block with enough overlap gives what the whole volume would."""

    def __init__(self) -> None:
        super().__init__()
        w = _WIDTH
        self.down = nn.ModuleList([_Residual(1, w), _Residual(w, 2 * w), _Residual(2 * w, 4 * w)])
        self.widen = nn.ModuleList([nn.ConvTranspose3d(2 * n, n, 2, 2) for n in (2 * w, w)])
        self.up = nn.ModuleList([_Residual(n, n) for n in (2 * w, w)])
        self.out = nn.Conv3d(w, 1, 1)
        nn.init.constant_(self.out.bias, -4)  # type: ignore[arg-type]

    def forward(self, image: Tensor) -> Tensor:
        # Somata differ tenfold in brightness within one volume.
        levels = [self.down[0](torch.log(1 + 10 * torch.relu(image)))]
        for block in list(self.down)[1:]:
            levels.append(block(nn.functional.max_pool3d(levels[-1], 2)))
        maps = levels.pop()
        for widen, block in zip(self.widen, self.up, strict=True):
            maps = block(widen(maps) + levels.pop())
        logits: Tensor = self.out(maps)
        return logits


def gaussian_spots(shape: Sequence[int], centres: Floats, voxel_size: Floats) -> Floats:
    """The target: a spot at each centre, narrowed so that it stays clear of the nearest other.

    `centres` are in voxels. Sigma counts the finest voxels, and spots are round in tissue.
    """
    stretch = voxel_size / voxel_size.min()
    target = np.zeros(shape, np.float32)
    nearest = KDTree(centres * stretch).query(centres * stretch, 2)[0][:, 1]
    for centre, sigma in zip(centres, np.clip(nearest / 3.5, MIN_SIGMA, MAX_SIGMA), strict=True):
        reach = 3 * sigma / stretch
        low, high = (
            np.clip(edge, 0, shape).astype(int) for edge in (centre - reach, centre + reach + 1)
        )
        window = tuple(map(slice, low, high))
        squares = sum(
            ((axis - c) * s) ** 2
            for axis, c, s in zip(np.ogrid[window], centre, stretch, strict=True)
        )
        target[window] = np.maximum(target[window], np.exp(-squares / (2 * sigma**2)))
    return target


def train_unet(
    images: list[Floats], centres: list[Floats], voxel_size: Floats, n_steps: int, seed: int
) -> bytes:
    """Fit by binary cross-entropy, on CUDA where present. Returns ONNX that gives the spots."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    pairs = [
        np.stack([image, gaussian_spots(image.shape, c, voxel_size)])
        for image, c in zip(images, centres, strict=True)
    ]
    pairs = [
        np.pad(pair, [(0, 0), *((0, max(_PATCH - n, 0)) for n in pair.shape[1:])]) for pair in pairs
    ]
    weights = np.sqrt([len(c) + 1 for c in centres])
    network = UNet().to(device, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, total_steps=n_steps, pct_start=0.15
    )
    losses = []
    for step in range(1, n_steps + 1):
        chosen = rng.choice(len(pairs), _BATCH, p=weights / weights.sum())
        batch = torch.from_numpy(np.stack([_patch(pairs[i], centres[i], rng) for i in chosen])).to(
            device
        )
        loss = nn.functional.binary_cross_entropy_with_logits(network(batch[:, :1]), batch[:, 1:])
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            log.info("U-Net: step %d of %d, loss %.4f", step, n_steps, np.mean(losses[-100:]))
    return _to_onnx(nn.Sequential(network.cpu(), nn.Sigmoid()).eval())


def _patch(pair: Floats, centres: Floats, rng: Generator) -> Floats:
    """Mostly near a soma, mirrored at random, and as another microscope might show it."""
    room = np.array(pair.shape[1:]) - _PATCH
    corner = rng.integers(0, room + 1)
    if len(centres) and rng.random() < 0.75:
        corner = np.clip(rng.choice(centres) - rng.uniform(4, _PATCH - 4, 3), 0, room).astype(int)
    patch = pair[:, *(slice(c, c + _PATCH) for c in corner)]
    image, target = np.flip(patch, tuple(axis for axis in (1, 2, 3) if rng.random() < 0.5))
    image = np.maximum(image, 0) ** rng.uniform(0.75, 1.35) * np.exp(rng.uniform(-1.2, 0.4))
    return np.stack([image + rng.normal(0, rng.uniform(0, 0.02), image.shape), target]).astype(
        np.float32
    )


def _to_onnx(network: nn.Module) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.zeros(1, 1, 8, 8, 8),),
            file,  # type: ignore[arg-type]
            input_names=["image"],
            dynamic_axes={"image": {2: "z", 3: "y", 4: "x"}},
            dynamo=False,
        )
    return file.getvalue()
