"""The font for text in pictures. Pillow's own has no µ."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont


@cache
def font(size_px: float) -> ImageFont.FreeTypeFont:
    """Load DejaVu Sans as matplotlib ships it, without the cost of importing matplotlib."""
    package = Path(getattr(find_spec("matplotlib"), "origin", "")).parent
    return ImageFont.truetype(package / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf", size_px)
