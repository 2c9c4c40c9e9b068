"""VGG16-BN of any width with a pooled linear head, and the two ways to start one."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Self

import onnx
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from venmorph.core.types import Floats
from venmorph.training.grown import Pictures

# The hub's plain VGG16 is the one that every mirror has. Its batch norms are added here.
PRETRAINED = "timm/vgg16.tv_in1k"
FULL_WIDTH = (64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512)
_POOLED_AFTER = (1, 3, 6, 9)
_IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
_IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)


class Network(nn.Module):
    """Takes ink of shape (batch, 1, 224, 224), from 0 to 1, and gives a logit for each class.

    The head is linear in the mean of the last feature maps. Grad-CAM's weights are therefore the
    head's own, and `evidence` is the Grad-CAM map before its ReLU, with no backward pass.
    """

    def __init__(self, n_classes: int, channels: Sequence[int] = FULL_WIDTH) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for i, (n_in, n_out) in enumerate(zip((1, *channels), channels, strict=False)):
            block = [nn.Conv2d(n_in, n_out, 3, padding=1), nn.BatchNorm2d(n_out), nn.ReLU(True)]
            self.features += nn.Sequential(*block, *[nn.MaxPool2d(2)] * (i in _POOLED_AFTER))
        self.head = nn.Conv2d(channels[-1], n_classes, kernel_size=1, bias=False)
        nn.init.zeros_(self.head.weight)
        self.bias = nn.Parameter(torch.zeros(n_classes))

    def evidence(self, ink: Tensor) -> Tensor:
        maps: Tensor = self.head(self.features(ink))
        return maps

    def logits(self, evidence: Tensor) -> Tensor:
        return evidence.mean(dim=(2, 3)) + self.bias

    def forward(self, ink: Tensor) -> Tensor:
        return self.logits(self.evidence(ink))

    @torch.no_grad()
    def probabilities(self, pictures: Pictures) -> Floats:
        found: Floats = self.eval()(torch.from_numpy(pictures)[:, None] / 255).softmax(1).numpy()
        return found

    def split(self, n_blocks: int) -> tuple[nn.Sequential, nn.Sequential]:
        """A fixed copy of the first blocks, with their batch norms folded in; and the rest."""
        layers, fixed = list(self.features), nn.Sequential()
        start = [0, *(i + 1 for i, x in enumerate(layers) if isinstance(x, nn.MaxPool2d))][n_blocks]
        for layer in deepcopy(self.features[:start]).eval():
            if isinstance(layer, nn.BatchNorm2d):
                fixed[-1] = nn.utils.fuse_conv_bn_eval(fixed[-1], layer)  # type: ignore[type-var]
            else:
                fixed.append(layer)
        fixed.requires_grad_(False).to(memory_format=torch.channels_last)
        return fixed, nn.Sequential(*layers[start:])

    @classmethod
    @torch.no_grad()
    def from_imagenet(
        cls, n_classes: int, width: float, weights: Path | None, sample: Tensor
    ) -> Self:
        """A plain VGG16 with each batch norm the identity on a sample, pruned to a share of its
        channels: those with the largest weights stay."""
        if weights is None:
            from huggingface_hub import hf_hub_download

            weights = Path(hf_hub_download(PRETRAINED, "model.safetensors"))
        state, network = load_file(weights), cls(n_classes).eval()
        # Dark ink on white, normalised as ImageNet was, is linear in the ink: one channel will do.
        colours = state["features.0.weight"] / _IMAGENET_STD
        state["features.0.bias"] += (colours * (1 - _IMAGENET_MEAN)).sum(dim=(1, 2, 3))
        state["features.0.weight"] = -colours.sum(dim=1, keepdim=True)
        plain, maps = (i for i in range(31) if f"features.{i}.weight" in state), sample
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
        if width < 1:
            network._prune(width, sample[:1])
        return network

    @classmethod
    def from_served(cls, n_classes: int, served: Path) -> Self:
        """The layers of an exported network, under a new head."""
        state = {
            tensor.name.partition("features.")[2]: torch.tensor(onnx.numpy_helper.to_array(tensor))
            for tensor in onnx.load(served).graph.initializer
            if "features." in tensor.name
        }
        network = cls(n_classes, [len(value) for value in state.values() if value.ndim == 4])
        network.features.load_state_dict(state)
        return network

    @torch.no_grad()
    def centre_head(self) -> None:
        """Remove what all classes share. Softmax ignores it, but a heatmap would show it."""
        self.head.weight.sub_(self.head.weight.mean(dim=0))
        self.bias.sub_(self.bias.mean())

    @torch.no_grad()
    def _prune(self, width: float, example: Tensor) -> None:
        from torch_pruning import importance, pruner

        by_weights = importance.GroupMagnitudeImportance(target_types=[nn.Conv2d])
        with torch.enable_grad():  # It traces the layers by their gradients.
            pruner.BasePruner(
                self,
                example,
                by_weights,
                pruning_ratio=1 - width,
                ignored_layers=[self.head],
                unwrapped_parameters=[(self.bias, 0)],
            ).step()
        # ImageNet's norms have gains in the hundreds, which would hardly move under Adam.
        for layer in self.features:
            if isinstance(layer, nn.BatchNorm2d):
                layer.reset_parameters()
