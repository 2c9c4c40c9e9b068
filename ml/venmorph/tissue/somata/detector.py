"""How one block of a volume becomes centres: brightness, perhaps a U-Net, then blobs."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import onnxruntime

from venmorph.core.types import Floats, Ints, Record
from venmorph.errors import ModelError
from venmorph.tissue.somata import DIAMETER_UM, THRESHOLD
from venmorph.tissue.somata.blobs import BlobFilter

# The U-Net halves its input twice, and one output voxel sees this far.
UNET_GRID, UNET_REACH = 4, 28
_ABOUT, _NETWORK = "somata.json", "unet.onnx"
_MAX_VOXEL_MISMATCH = 1.3


@dataclass(frozen=True)
class Brightness:
    """A whole volume's scale, so that every block is treated alike.

    `span` is negative for dark somata. `noise` is the background's deviation, in spans.
    """

    background: float
    span: float
    noise: float

    @classmethod
    def of(cls, sample: Floats, is_dark: bool) -> Self:
        sign = -1 if is_dark else 1
        values = sign * sample[np.isfinite(sample)].astype(float)
        low, middle, high, top = (
            np.percentile(values, [16, 50, 99.9, 100]) if len(values) else np.zeros(4)
        )
        span = (high - middle) or (top - middle) or 1.0
        return cls(sign * middle, sign * span, (middle - low) / span)

    def apply(self, block: Floats) -> Floats:
        scaled = ((block.astype(np.float32) - self.background) / self.span).astype(np.float32)
        return np.nan_to_num(scaled, nan=0, posinf=0, neginf=0)


class _About(Record):
    format: Literal[1] = 1
    voxel_size_um: tuple[float, float, float]
    is_dark: bool
    blobs: dict[str, float]


@dataclass(frozen=True)
class Detector:
    blobs: BlobFilter
    voxel_size: Floats
    is_dark: bool = False
    network: bytes | None = None

    @classmethod
    def plain(
        cls,
        voxel_size: Floats,
        diameter_um: float = DIAMETER_UM,
        is_dark: bool = False,
        threshold: float = THRESHOLD,
    ) -> Self:
        """Difference of Gaussians alone, a little narrower than the soma to part touching ones."""
        return cls(
            BlobFilter(diameter_um / 4.5, 1.6, diameter_um / 3.5, threshold), voxel_size, is_dark
        )

    @classmethod
    def load(cls, folder: Path, voxel_size: Floats) -> Self:
        try:
            about = _About.model_validate_json((folder / _ABOUT).read_bytes())
            detector = cls(
                BlobFilter(**about.blobs),
                voxel_size,
                about.is_dark,
                (folder / _NETWORK).read_bytes(),
            )
            detector.spots(np.zeros((UNET_GRID,) * 3, np.float32))
        except Exception as error:  # ONNX Runtime has many ways to refuse a file.
            raise ModelError(f"{folder} is not a soma model of format 1: {error}") from None
        if np.abs(np.log(voxel_size / about.voxel_size_um)).max() > np.log(_MAX_VOXEL_MISMATCH):
            raise ModelError(
                f"The model knows voxels of {about.voxel_size_um} µm. "
                "Resample the volume, or train at its voxel size."
            )
        return detector

    def save(self, folder: Path) -> None:
        about = _About(
            voxel_size_um=self.voxel_size.tolist(), is_dark=self.is_dark, blobs=asdict(self.blobs)
        )
        (folder / _NETWORK).write_bytes(self.network or b"")
        (folder / _ABOUT).write_text(about.model_dump_json(indent=1) + "\n", encoding="utf-8")

    @property
    def overlap(self) -> Ints:
        """The voxels round a block that it needs, in whole steps of the U-Net's grid."""
        reach = self.blobs.reach(self.voxel_size) + (UNET_REACH if self.network else 0)
        return -(-reach // UNET_GRID) * UNET_GRID

    def spots(self, image: Floats) -> Floats:
        """The U-Net's map of centres; with no U-Net, the image itself."""
        if self.network is None:
            return image
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        session = onnxruntime.InferenceSession(self.network, options, ["CPUExecutionProvider"])
        padded = np.pad(image, [(0, -n % UNET_GRID) for n in image.shape])
        spots: Floats = session.run(None, {"image": padded[None, None]})[0][0, 0]
        return spots[tuple(map(slice, image.shape))]

    def centres(self, block: Floats, brightness: Brightness) -> Floats:
        """Rows of z, y, x in voxels and a score."""
        found = self.blobs.centres(self.spots(brightness.apply(block)), self.voxel_size)
        if self.network is not None:
            return found
        # Blurring divides white noise by this. Without the floor, an empty volume is full of cells.
        widths = np.maximum(self.blobs.sigma / self.voxel_size, 0.3)
        kept: Floats = found[
            found[:, 3] > 4 * brightness.noise / np.sqrt(8 * np.pi**1.5 * widths.prod())
        ]
        return kept
