"""The optional dependencies, and the error that names the one to install."""

from importlib.util import find_spec

from venmorph.errors import VenmorphError

_MODULES = {
    "fit": ("c50py", "pyearth", "stochtree"),
    "train": ("onnx", "optuna", "torch"),
    "somata": ("dask", "distributed", "imagecodecs", "skimage", "tifffile", "zarr"),
}


def require(*extras: str) -> None:
    if not all(find_spec(module) for extra in extras for module in _MODULES[extra]):
        raise VenmorphError(
            f'This needs more packages: run pip install ".[{",".join(extras)}]" '
            "in the venmorph folder."
        )
