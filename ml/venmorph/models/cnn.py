"""The network as it is served: ONNX, with Grad-CAM from the same forward pass."""

from pathlib import Path

import numpy as np
from PIL import Image

from venmorph.core.types import Floats
from venmorph.render.views import SIZE_PX


class ServedNetwork:
    """One session on one thread. Calls from many threads may share it, and so use many cores."""

    def __init__(self, onnx: Path | bytes) -> None:
        import onnxruntime  # Measuring and checking do without it.

        onnxruntime.disable_telemetry_events()  # Some Windows builds ignore the variable.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Given a path, the graph could name other files to read.
        graph = onnx.read_bytes() if isinstance(onnx, Path) else onnx
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def read(self, picture: Floats) -> tuple[Floats, Floats]:
        """Each class's logit, and each of 14 × 14 places' part in it."""
        ink = {"ink": picture[None, None].astype(np.float32)}
        logits, evidence = self._session.run(["logits", "evidence"], ink)
        return logits[0].astype(float), evidence[0]


def grad_cam(evidence: Floats) -> Floats:
    """The places that speak for a class, at the picture's size, from 0 to 1."""
    coarse = np.maximum(evidence, 0) / max(evidence.max(), np.float32(1e-7))
    return np.asarray(Image.fromarray(coarse).resize((SIZE_PX,) * 2, Image.Resampling.BILINEAR))
