"""VGG16-BN of any width with linear heads that pool over the ink, and the ways to start one."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Self

import onnx
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from venmorph.core.types import Floats
from venmorph.models.cnn import MIN_INK, PLACE_PX
from venmorph.training.pictures import Pictures

# The hub's plain VGG16 is the one that every mirror has. Its batch norms are added here.
PRETRAINED = "timm/vgg16.tv_in1k"
FULL_WIDTH = (64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
_POOLED_AFTER = (1, 3, 6, 9)
_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
_IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)


class InkGate(nn.Module):
    """A layer that clears the places with no ink, and scales the rest to keep their mean."""

    def forward(self, maps: Tensor, ink: Tensor) -> Tensor:
        has_ink = (nn.functional.max_pool2d(ink, PLACE_PX) > MIN_INK).float()
        return maps * has_ink / has_ink.mean(dim=(2, 3), keepdim=True).clamp(min=1e-6)


class Network(nn.Module):
    """A network from ink of shape (cells, views, 224, 224), from 0 to 1, to a logit for each class.

    Each view has a head of its own, and the logit is the mean of theirs. A head is linear in the
    mean of the last feature maps over the places that hold ink, so empty space has no say.
    Grad-CAM's weights are therefore the head's own, and `evidence` is the Grad-CAM map before its
    ReLU, with no backward pass.
    """

    def __init__(self, n_classes: int, n_views: int, channels: Sequence[int] = FULL_WIDTH) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for i, (n_in, n_out) in enumerate(zip((1, *channels), channels, strict=False)):
            block = [nn.Conv2d(n_in, n_out, 3, padding=1), nn.BatchNorm2d(n_out), nn.ReLU(True)]
            self.features += nn.Sequential(*block)
            if i in _POOLED_AFTER:
                self.features.append(nn.MaxPool2d(2))
        self.gate = InkGate()
        self.head = nn.Conv2d(channels[-1], n_views * n_classes, kernel_size=1, bias=False)
        nn.init.zeros_(self.head.weight)
        self.bias = nn.Parameter(torch.zeros(n_classes))

    def evidence(self, ink: Tensor, maps: Tensor) -> Tensor:
        """Find each place's part in each head's logits, from pictures and their last maps."""
        evidence: Tensor = self.head(self.gate(maps, ink))
        return evidence

    def view_logits(self, ink: Tensor, layers: nn.Module) -> Tensor:
        """Find the logits by cell, view and class.

        `layers` are `features`, or a copy that is partly fixed.
        """
        n_cells, n_views = ink.shape[:2]
        pictures = ink.flatten(0, 1)[:, None]
        of_all_heads = self.evidence(pictures, layers(pictures)).mean(dim=(2, 3))
        of_own_head = of_all_heads.view(n_cells, n_views, n_views, -1).diagonal(dim1=1, dim2=2)
        return of_own_head.transpose(1, 2) + self.bias

    def forward(self, ink: Tensor) -> Tensor:
        return self.view_logits(ink, self.features).mean(dim=1)

    @torch.no_grad()
    def probabilities(self, pictures: Pictures) -> Floats:
        """Find the probabilities by cell, view and class."""
        logits = self.eval().view_logits(torch.from_numpy(pictures) / 255, self.features)
        found: Floats = logits.softmax(dim=2).numpy()
        return found

    def with_fixed(self, n_blocks: int) -> nn.Sequential:
        """Return the layers, with a fixed copy of the first blocks.

        That copy has its batch norms folded in.
        """
        layers = list(self.features)
        fixed = nn.Sequential()
        start = [0, *(i + 1 for i, x in enumerate(layers) if isinstance(x, nn.MaxPool2d))][n_blocks]
        for layer in deepcopy(self.features[:start]).eval():
            if isinstance(layer, nn.BatchNorm2d):
                fixed[-1] = nn.utils.fuse_conv_bn_eval(fixed[-1], layer)  # type: ignore[type-var]
            else:
                fixed.append(layer)
        fixed.requires_grad_(False).to(memory_format=torch.channels_last)
        return nn.Sequential(*fixed, *layers[start:])

    @classmethod
    @torch.no_grad()
    def from_imagenet(
        cls, n_classes: int, n_views: int, weights: Path | None, sample: Tensor
    ) -> Self:
        """Start from a plain VGG16, with each batch norm the identity on a sample of pictures."""
        if weights is None:
            from huggingface_hub import hf_hub_download

            weights = Path(hf_hub_download(PRETRAINED, "model.safetensors"))
        state = load_file(weights)
        network = cls(n_classes, n_views).eval()
        # Dark ink on white, normalised as ImageNet was, is linear in the ink: one channel will do.
        colours = state["features.0.weight"] / _IMAGENET_STD
        state["features.0.bias"] += (colours * (1 - _IMAGENET_MEAN)).sum(dim=(1, 2, 3))
        state["features.0.weight"] = -colours.sum(dim=1, keepdim=True)
        plain = (i for i in range(31) if f"features.{i}.weight" in state)
        maps = sample
        for layer in network.features:
            if isinstance(layer, nn.Conv2d):
                i = next(plain)
                layer.load_state_dict({k: state[f"features.{i}.{k}"] for k in ("weight", "bias")})
            elif isinstance(layer, nn.BatchNorm2d):
                variance, mean = torch.var_mean(maps, dim=(0, 2, 3))
                identity = {
                    "running_mean": mean,
                    "running_var": variance,
                    "weight": (variance + layer.eps).sqrt(),
                    "bias": mean,
                }
                layer.load_state_dict(identity, strict=False)
            maps = layer(maps)
        return network

    @classmethod
    def from_served(cls, n_classes: int, n_views: int, served: Path) -> Self:
        """Start from the layers of an exported network, under a new head."""
        state = {
            tensor.name.partition("features.")[2]: torch.tensor(onnx.numpy_helper.to_array(tensor))
            for tensor in onnx.load(served).graph.initializer
            if "features." in tensor.name
        }
        network = cls(n_classes, n_views, [len(x) for x in state.values() if x.ndim == 4])
        network.features.load_state_dict(state)
        return network

    @torch.no_grad()
    def centre_head(self) -> None:
        """Remove what all classes share. Softmax ignores it, but a heatmap would show it."""
        by_view = self.head.weight.view(-1, len(self.bias), self.head.in_channels)
        by_view.sub_(by_view.mean(dim=1, keepdim=True))
        self.bias.sub_(self.bias.mean())
