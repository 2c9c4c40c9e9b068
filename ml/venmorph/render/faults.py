"""The cell from the side and from above, with its faults marked."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from venmorph.core.flags import Flag
from venmorph.core.neuron import Neuron
from venmorph.render.drawing import Drawing, to_png
from venmorph.render.fonts import font

_WIDTH_PX = 1200
_LINE_PX = 28
_SEVERITY_COLOURS = {"error": "#cc3311", "warning": "#d97a00", "info": "#777777"}
_PANELS = (("From the side (XZ)", (0, 2), 450), ("From above (XY)", (0, 1), 750))
_NUMBERED_MARKS = 6


def faults_png(neuron: Neuron, flags: tuple[Flag, ...]) -> bytes:
    """Both views share one scale. Each flag's nodes are ringed, and numbered as in the legend."""
    drawings = [Drawing.fit(neuron, (_WIDTH_PX, height), axes) for _, axes, height in _PANELS]
    scale = min(drawing.px_per_um for drawing in drawings)
    legend = [f"{i}. {flag.code} ({flag.severity})" for i, flag in enumerate(flags, start=1)]
    height = sum(height for _, _, height in _PANELS) + _LINE_PX * (max(len(legend), 1) + 1)
    page = Image.new("RGB", (_WIDTH_PX, height), "white")

    top = 0
    for (title, _, panel_height), drawing in zip(_PANELS, drawings, strict=True):
        page.paste(_panel(replace(drawing, px_per_um=scale), title, flags), (0, top))
        top += panel_height
    draw = ImageDraw.Draw(page)
    colours = [_SEVERITY_COLOURS[flag.severity] for flag in flags] or ["black"]
    for row, (text, colour) in enumerate(zip(legend or ["No flags"], colours, strict=True)):
        draw.text((20, top + 12 + row * _LINE_PX), text, colour, font(20))
    return to_png(page)


def _panel(drawing: Drawing, title: str, flags: tuple[Flag, ...]) -> Image.Image:
    image = drawing.image()
    draw = ImageDraw.Draw(image)
    draw.text((20, 12), title, "black", font(20))
    draw.line((0, image.height - 1, image.width, image.height - 1), "#cccccc")
    for number, flag in reversed(list(enumerate(flags, start=1))):
        colour = _SEVERITY_COLOURS[flag.severity]
        radius = 5 if flag.severity == "info" else 11
        marks = drawing.to_pixels(np.array(flag.positions_um).reshape(-1, 3)).tolist()
        for i, (x, y) in enumerate(marks):
            draw.ellipse(
                (x - radius, y - radius, x + radius, y + radius), None, colour, radius // 4
            )
            if i < _NUMBERED_MARKS:
                draw.text((x + radius + 2, y - radius - 12), str(number), colour, font(18))
    return image
