"""Units of length, as people and programs spell them."""

import re

MICROMETRES_PER = {"um": 1.0, "nm": 1e-3, "mm": 1e3, "m": 1e6}
_PREFIXES = {"micro": "u", "nano": "n", "milli": "m", "μ": "u"}
# The SWC specification's "#coordinate nanometers", a plain "# units: nm", and navis's metadata.
_KEY = r'^#+[ \t]*(?:coordinates?[ _]?(?:units?)?|units?)[ \t]*(?:[:=]|in\b)?|^#.{0,500}"units": ?"'
_UNIT = r'[ \t]*[(\[]?(\d+\.?\d*)?[ \t]*([a-zµμ]+)[ \t]*(?:[)\]".,;(]|$)'
_HEADER = re.compile(f"(?:{_KEY}){_UNIT}", re.IGNORECASE | re.MULTILINE)


def unit_named(text: str) -> str:
    """The key in `MICROMETRES_PER` for "µm", "NM" or "nanometres"; else the text in lower case."""
    name = re.sub(r"(met(er|re)|(?<=micro)n)s?$", "m", text.strip().casefold())
    return re.sub("^(" + "|".join(_PREFIXES) + ")(?=m$)", lambda found: _PREFIXES[found[0]], name)


def stated_unit_um(header: str) -> float | None:
    for number, name in _HEADER.findall(header):
        if (
            unit := MICROMETRES_PER.get(unit_named(name), 0) * float(number or 1)
        ) and 1e-6 <= unit <= 1e6:
            return unit
    return None
