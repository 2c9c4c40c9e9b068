"""Array aliases, and the base of every result type."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]
Names = NDArray[np.str_]


class Record(BaseModel):
    """An immutable value that serialises to JSON and documents itself in OpenAPI."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
