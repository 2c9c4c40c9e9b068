"""3 × 3 convolutions by Winograd's F(4 × 4, 3 × 3), after Lavin and Gray (2016).

The result is the same from a quarter of the multiplications. PyTorch does this only on a GPU, and
without it a processor that lacks bfloat16 takes twice as long to train the network.
"""

from typing import Any

import torch
from torch import Tensor, nn

# In narrower layers, moving the tiles costs more than the multiplications save.
_MIN_CHANNELS = 256


def _in_two_dimensions(rows: list[list[float]]) -> Tensor:
    matrix = torch.tensor(rows, dtype=torch.float32)
    return torch.kron(matrix, matrix)


_INPUT = _in_two_dimensions(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_KERNEL = _in_two_dimensions(
    [
        [1 / 4, 0, 0],
        [-1 / 6, -1 / 6, -1 / 6],
        [-1 / 6, 1 / 6, -1 / 6],
        [1 / 24, 1 / 12, 1 / 6],
        [1 / 24, -1 / 12, 1 / 6],
        [0, 0, 1],
    ]
)
_OUTPUT = _in_two_dimensions(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)


def with_fast_convolutions(layers: nn.Sequential) -> nn.Sequential:
    """The same function on the same weights, for float32 on a CPU."""
    return nn.Sequential(
        *(
            _FastConv(x) if isinstance(x, nn.Conv2d) and x.out_channels >= _MIN_CHANNELS else x
            for x in layers
        )
    )


class _FastConv(nn.Module):
    def __init__(self, plain: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = plain.weight, plain.bias

    def forward(self, maps: Tensor) -> Tensor:
        out: Tensor = _Winograd.apply(maps, self.weight)
        return out if self.bias is None else out + self.bias.view(-1, 1, 1)


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, weight: Tensor) -> Tensor:
        tiles = _tiles(maps, _INPUT)
        ctx.save_for_backward(tiles, weight)
        return _convolve(tiles, weight, maps.shape)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor]:
        (gradient,), (tiles, weight) = gradients, ctx.saved_tensors
        of_maps = None
        if ctx.needs_input_grad[0]:
            reverse = weight.flip(2, 3).transpose(0, 1)
            of_maps = _convolve(_tiles(gradient, _INPUT), reverse, gradient.shape)
        products = torch.bmm(tiles.transpose(1, 2), _tiles(gradient, _OUTPUT.T))
        of_weight = (_KERNEL.T @ products.flatten(1)).view(3, 3, *products.shape[1:])
        return of_maps, of_weight.permute(3, 2, 0, 1)


def _tiles(maps: Tensor, transform: Tensor) -> Tensor:
    """A transformed tile at every fourth pixel, in the shape (36, tiles, channels)."""
    _, channels, height, width = maps.shape
    size = round(transform.shape[1] ** 0.5)
    rim = (size - 4) // 2
    padding = (0, 0, rim, rim + -width % 4, rim, rim + -height % 4)
    padded = nn.functional.pad(maps.permute(0, 2, 3, 1), padding)
    tiles = padded.unfold(1, size, 4).unfold(2, size, 4).permute(4, 5, 0, 1, 2, 3)
    return (transform @ tiles.reshape(size * size, -1)).view(36, -1, channels)


def _convolve(tiles: Tensor, weight: Tensor, shape: torch.Size) -> Tensor:
    n_images, _, height, width = shape
    n_out, n_in = weight.shape[:2]
    kernel = (_KERNEL @ weight.permute(2, 3, 1, 0).reshape(9, -1)).view(36, n_in, n_out)
    blocks = _OUTPUT @ torch.bmm(tiles, kernel).flatten(1)
    grid = blocks.view(4, 4, n_images, (height + 3) // 4, (width + 3) // 4, n_out)
    maps = grid.permute(2, 3, 0, 4, 1, 5).flatten(1, 2).flatten(2, 3)
    return maps[:, :height, :width].permute(0, 3, 1, 2)
