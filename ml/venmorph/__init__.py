"""Tell a von Economo neuron from a pyramidal cell, say why, and check the tracing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from venmorph.errors import ModelError, ReadError, TooLargeError, VenmorphError

if TYPE_CHECKING:
    from venmorph.api import check, classify, measure
    from venmorph.io import ReadOptions, Upload, read, read_cells
    from venmorph.models.folder import Models
    from venmorph.qc import Thresholds

__all__ = [
    "ModelError",
    "Models",
    "ReadError",
    "ReadOptions",
    "Thresholds",
    "TooLargeError",
    "Upload",
    "VenmorphError",
    "check",
    "classify",
    "measure",
    "read",
    "read_cells",
]


def __getattr__(name: str) -> Any:
    # The models take a second to import, which a reader or a worker that grows cells can skip.
    if name in __all__:
        for module in ("venmorph.io", "venmorph.qc", "venmorph.api"):
            if hasattr(found := import_module(module), name):
                return getattr(found, name)
    raise AttributeError(f"module 'venmorph' has no attribute {name!r}")
