"""The network as it is served: int8 ONNX, with Grad-CAM from the same forward pass."""

from dataclasses import dataclass

import numpy as np
import onnxruntime
from PIL import Image
from scipy.special import softmax

from venmorph.core.types import Floats
from venmorph.render.views import SIZE_PX

onnxruntime.disable_telemetry_events()  # Some Windows builds ignore the variable that we set.


@dataclass(frozen=True)
class Reading:
    """What the network made of some pictures."""

    logits: Floats
    """Shape (pictures, classes)."""
    evidence: Floats
    """Shape (pictures, classes, 14, 14): each place's part in each logit."""

    @property
    def probabilities(self) -> Floats:
        probabilities: Floats = softmax(self.logits.astype(float), axis=1)
        return probabilities

    def grad_cam(self, class_index: int) -> Floats:
        """Each picture's Grad-CAM for one class, at the picture's size, from 0 to 1."""
        coarse = np.maximum(self.evidence[:, class_index], 0)
        coarse = coarse / np.maximum(coarse.max(axis=(1, 2), keepdims=True), 1e-7)
        size, smooth = (SIZE_PX, SIZE_PX), Image.Resampling.BILINEAR
        return np.stack([np.asarray(Image.fromarray(map_).resize(size, smooth)) for map_ in coarse])


class ServedNetwork:
    """One session on one thread. Calls from many threads may share it, and so use many cores."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])

    def read(self, ink: Floats) -> Reading:
        """Run on pictures of shape (pictures, 224, 224), one at a time to stay in the cache."""
        outputs = [
            self._session.run(["logits", "evidence"], {"ink": picture[None, None]})
            for picture in ink.astype(np.float32)
        ]
        logits, evidence = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
        return Reading(logits, evidence)
