"""Turn a trained network into the int8 ONNX file that is served, and check that it agrees."""

import io
import logging
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from scipy.special import softmax
from torch import Tensor, nn

from venmorph.core.types import Floats
from venmorph.errors import ModelError
from venmorph.models.cnn import ServedNetwork
from venmorph.render.views import SIZE_PX
from venmorph.training.network import Network
from venmorph.training.pictures import Pictures


@dataclass(frozen=True)
class Agreement:
    """The int8 network against the float one, by each cell's mean over its views."""

    n_cells: int
    n_changed_labels: int
    max_change: float


def export_int8(network: Network, calibration: Pictures) -> bytes:
    """Quantise the convolutions. The head stays in float, so the heatmap loses nothing there."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is enough for a plain stack of layers, and needs no more packages.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            _WithEvidence(network).eval(),
            (torch.zeros(1, 1, SIZE_PX, SIZE_PX),),
            file,  # type: ignore[arg-type]
            input_names=["ink"],
            output_names=["logits", "evidence"],
            opset_version=17,
            dynamo=False,
        )
    graph = onnx.load_from_string(file.getvalue())
    # The quantiser advises a pre-processing step that a plain stack of layers does not need.
    logging.getLogger().addFilter(_is_not_quantiser_advice)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph, source)
        quantization.quantize_static(
            source,
            target,
            _Calibration(calibration),
            nodes_to_quantize=[node.name for node in graph.graph.node if "features" in node.name],
            per_channel=True,
            # Seven-bit weights cannot saturate on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        return target.read_bytes()


def compare(network: Network, int8: bytes, pictures: Pictures) -> Agreement:
    served = ServedNetwork(int8)
    exact = np.array([float_probabilities(network, views).mean(axis=0) for views in pictures])
    rounded = np.mean(
        [[softmax(served.read(v / 255)[0]) for v in views] for views in pictures], axis=1
    )
    changed = int((exact.argmax(axis=1) != rounded.argmax(axis=1)).sum())
    return Agreement(len(pictures), changed, float(np.abs(exact - rounded).max()))


def require_same_labels(agreement: Agreement) -> None:
    if agreement.n_changed_labels:
        raise ModelError(
            f"Rounding to int8 changes the label of {agreement.n_changed_labels} of "
            f"{agreement.n_cells} cells, so the network was not exported."
        )


@torch.no_grad()
def float_probabilities(network: Network, views: Pictures) -> Floats:
    probabilities: Floats = (
        network.eval()(torch.from_numpy(views)[:, None] / 255).softmax(1).numpy()
    )
    return probabilities


def _is_not_quantiser_advice(record: logging.LogRecord) -> bool:
    return "pre-processing before quantization" not in str(record.msg)


class _WithEvidence(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        evidence = self.network.evidence(ink)
        return self.network.logits(evidence), evidence


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Pictures) -> None:
        self._pictures: Iterator[Pictures] = iter(pictures.reshape(-1, 1, 1, SIZE_PX, SIZE_PX))

    def get_next(self) -> dict[str, Floats] | None:
        picture = next(self._pictures, None)
        return None if picture is None else {"ink": picture.astype(np.float32) / 255}
