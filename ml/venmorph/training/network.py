"""VGG16-BN with a pooled linear head, and its ImageNet start."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models.vgg import cfgs, make_layers

# The hub's plain VGG16 is the one that every mirror has, and it converts to VGG16-BN exactly.
PRETRAINED = "timm/vgg16.tv_in1k"
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)


class Network(nn.Module):
    """Takes ink of shape (batch, 1, 224, 224), from 0 to 1, and gives a logit for each class.

    The head is linear in the mean of the last feature maps. Grad-CAM's weights are therefore the
    head's own, and `evidence` is the Grad-CAM map before its ReLU, with no backward pass.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        self.features: nn.Sequential = make_layers(cfgs["D"][:-1], batch_norm=True)
        self.head = nn.Conv2d(512, n_classes, kernel_size=1, bias=False)
        self.bias = nn.Parameter(torch.zeros(n_classes))
        self.register_buffer("mean", torch.tensor(_IMAGENET_MEAN).view(1, 3, 1, 1), False)
        self.register_buffer("std", torch.tensor(_IMAGENET_STD).view(1, 3, 1, 1), False)

    def normalise(self, ink: Tensor) -> Tensor:
        return (1 - ink - self.mean) / self.std

    def evidence(self, ink: Tensor) -> Tensor:
        maps: Tensor = self.head(self.features(self.normalise(ink)))
        return maps

    def logits(self, evidence: Tensor) -> Tensor:
        return evidence.mean(dim=(2, 3)) + self.bias

    def forward(self, ink: Tensor) -> Tensor:
        return self.logits(self.evidence(ink))

    def split(self, n_blocks: int) -> tuple[nn.Sequential, nn.Sequential]:
        """The first blocks without their batch norms, which start as the identity; and the rest."""
        layers = list(self.features)
        starts = [0, *(i + 1 for i, layer in enumerate(layers) if isinstance(layer, nn.MaxPool2d))]
        first = [x for x in layers[: starts[n_blocks]] if not isinstance(x, nn.BatchNorm2d)]
        return nn.Sequential(*first), nn.Sequential(*layers[starts[n_blocks] :])

    @torch.no_grad()
    def start_from_imagenet(self, weights: Path | None, sample: Tensor) -> None:
        """Copy a plain VGG16's convolutions, and make each batch norm the identity on a sample."""
        if weights is None:
            from huggingface_hub import hf_hub_download

            weights = Path(hf_hub_download(PRETRAINED, "model.safetensors"))
        state = load_file(weights)
        plain = (i for i in range(31) if f"features.{i}.weight" in state)
        maps = self.eval().normalise(sample)
        for layer in self.features:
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
        self.head.weight.zero_()

    @torch.no_grad()
    def centre_head(self) -> None:
        """Remove what all classes share. Softmax ignores it, but a heatmap would show it."""
        self.head.weight.sub_(self.head.weight.mean(dim=0))
        self.bias.sub_(self.bias.mean())
