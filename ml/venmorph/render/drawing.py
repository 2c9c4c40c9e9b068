"""A whole cell with its true diameters and a scale bar, as PNG or SVG."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image, ImageDraw

from venmorph.core.neuron import Kind, Neuron
from venmorph.core.types import Floats, Ints
from venmorph.render.fonts import font
from venmorph.render.raster import draw_segments

# Okabe and Ito's colours, which all kinds of colour vision tell apart.
COLOURS = {"dendrite": "#1b2030", "apical": "#0072b2", "axon": "#009e73"}
_LAYER_OF_KIND = {Kind.APICAL: 1, Kind.AXON: 2}
_MARGIN = 0.06
_MAX_RADIUS_PX = 40


@dataclass(frozen=True)
class Drawing:
    """A cell projected on two of the file's axes and fitted to a canvas, second axis upwards."""

    neuron: Neuron
    axes: tuple[int, int]
    size: tuple[int, int]
    px_per_um: float
    centre: Floats

    @classmethod
    def fit(cls, neuron: Neuron, size: tuple[int, int], axes: tuple[int, int] = (0, 1)) -> Self:
        points, radius = neuron.xyz[:, axes], neuron.radius[:, None]
        low, high = (points - radius).min(axis=0), (points + radius).max(axis=0)
        scale = (1 - 2 * _MARGIN) * (np.array(size) / np.maximum(high - low, 1e-3)).min()
        return cls(neuron, axes, size, float(scale), (low + high) / 2)

    def to_pixels(self, xyz: Floats) -> Floats:
        from_centre = (xyz[:, self.axes] - self.centre) * self.px_per_um * [1, -1]
        pixels: Floats = from_centre + np.array(self.size) / 2
        return pixels

    def image(self, scale_bar: bool = True) -> Image.Image:
        width, height = self.size
        start, end, layer = self._segments(thinnest_px=max(self.size) / 1500 + 0.5)
        ink = draw_segments(start, end, layer, (len(COLOURS), height, width))
        image = Image.new("RGB", self.size, "white")
        for colour, cover in reversed(list(zip(COLOURS.values(), ink, strict=True))):
            image.paste(colour, mask=Image.fromarray((255 * cover).astype(np.uint8)))
        draw = ImageDraw.Draw(image)
        if len(outline := self._soma_outline()):
            draw.polygon(outline.ravel().tolist(), COLOURS["dendrite"])
        if scale_bar:
            (left, top, right, bottom), text, font_px = self._scale_bar()
            draw.rectangle((left, top, right, bottom), "black")
            draw.text((left, top - 1.3 * font_px), text, "black", font(font_px))
        return image

    def svg(self) -> str:
        width, height = self.size
        start, end, layer = self._segments(thinnest_px=0.5)
        # One path for each colour and width keeps the file small and easy to edit.
        paths: dict[tuple[int, float], list[str]] = {}
        for (x0, y0, r0), (x1, y1, r1), i in zip(
            start.tolist(), end.tolist(), layer.tolist(), strict=True
        ):
            paths.setdefault((i, round(r0 + r1, 1)), []).append(
                f"M{x0:.1f} {y0:.1f}L{x1:.1f} {y1:.1f}"
            )
        colours = list(COLOURS.values())
        strokes = "".join(
            f'<path stroke="{colours[i]}" stroke-width="{thickness}" d="{"".join(steps)}"/>\n'
            for (i, thickness), steps in sorted(paths.items(), reverse=True)
        )
        outline = " ".join(f"{x:.1f},{y:.1f}" for x, y in self._soma_outline())
        (left, top, right, bottom), text, font_px = self._scale_bar()
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">\n'
            f'<g fill="none" stroke-linecap="round">\n{strokes}</g>\n'
            f'<polygon fill="{colours[0]}" points="{outline}"/>\n'
            f'<path d="M{left:.1f} {top:.1f}H{right:.1f}V{bottom:.1f}H{left:.1f}Z"/>\n'
            f'<text x="{left:.1f}" y="{top - 0.4 * font_px:.1f}" font-family="sans-serif" '
            f'font-size="{font_px:.0f}">{text}</text>\n</svg>\n'
        )

    def _segments(self, thinnest_px: float) -> tuple[Floats, Floats, Ints]:
        neuron = self.neuron
        radius = np.clip(neuron.radius * self.px_per_um, thinnest_px / 2, _MAX_RADIUS_PX)
        end = np.column_stack([self.to_pixels(neuron.xyz), radius])
        start = np.where(neuron.parent[:, None] < 0, end, end[neuron.parent])
        start[neuron.stems, 2] = radius[neuron.stems]
        layer = sum((neuron.kind == kind) * i for kind, i in _LAYER_OF_KIND.items())
        return (
            start[neuron.is_neurite],
            end[neuron.is_neurite],
            np.asarray(layer)[neuron.is_neurite],
        )

    def _soma_outline(self) -> Floats:
        soma, centre = self.neuron.soma, self.neuron.xyz[0]
        if soma is None:
            return np.empty((0, 2))
        # Seen edge on, an outline is only a line, so a side view shows the sphere.
        if len(soma.silhouette) and self.axes == (0, 1):
            return self.to_pixels(centre + soma.silhouette)
        turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        radius = max(self.neuron.radius[0] * self.px_per_um, 1.5)
        circle: Floats = radius * np.column_stack([np.cos(turn), np.sin(turn)])
        return self.to_pixels(centre[None]) + circle

    def _scale_bar(self) -> tuple[tuple[float, float, float, float], str, float]:
        width, height = self.size
        length_um = round_length(width / 5 / self.px_per_um)
        font_px = max(width / 55, 11)
        left, bottom = font_px, height - font_px
        box = (left, bottom - font_px / 5, left + length_um * self.px_per_um, bottom)
        return box, f"{length_um:g} µm", font_px


def round_length(at_most: float) -> float:
    """The longest of 1, 2, 5, 10, 20 … that fits."""
    power = 10.0 ** np.floor(np.log10(at_most))
    return float(max(step * power for step in (1, 2, 5) if step * power <= at_most * 1.0001))


def to_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3, dpi=(300, 300))
    return file.getvalue()
