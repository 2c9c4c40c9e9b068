"""Units of length, as people and programs spell them."""

import re
from math import nan

MICROMETRES_PER = {"um": 1.0, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6}
_PREFIXES = {"micro": "u", "nano": "n", "milli": "m", "centi": "c", "μ": "u"}


def unit_named(text: str) -> str:
    """Turn "µm", "NM" or "nanometres" into its key in `MICROMETRES_PER`.

    Other text comes back in lower case.
    """
    name = re.sub(r"(met(er|re)|(?<=micro)n)s?$", "m", text.strip().casefold())
    return re.sub("^(" + "|".join(_PREFIXES) + ")(?=m$)", lambda found: _PREFIXES[found[0]], name)


def unit_um(text: str) -> float:
    """Give the micrometres in a named unit, or NaN for pixels. Any other word is a KeyError."""
    name = unit_named(text)
    return nan if re.fullmatch("pixels?|voxels?|px", name) else MICROMETRES_PER[name]
