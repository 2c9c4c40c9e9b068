import io
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image

import venmorph
from helpers import CLEAN, FORMS, PYRAMIDAL, outline, parse
from venmorph.core import edits
from venmorph.render.drawing import Drawing
from venmorph.render.faults import faults_png
from venmorph.render.raster import draw_segments
from venmorph.render.views import flatten, render_parts
from venmorph.validation.retracing import SAME_CELL


@pytest.mark.parametrize("radius", [0.5, 2, 9])
def test_a_line_covers_its_true_area(radius):
    start, end = np.array([[20, 30, radius]]), np.array([[80, 55, radius]])
    ink = draw_segments(start, end, np.array([0]), (1, 100, 100))
    assert ink.sum() == pytest.approx(65 * 2 * radius + np.pi * radius**2, rel=0.08)


@pytest.mark.parametrize("edit", ["rotated", "mirrored", "moved"])
def test_views_do_not_depend_on_how_the_slide_lay(edit):
    cell = parse(PYRAMIDAL).dendritic_tree
    turned = SAME_CELL[edit](cell, np.random.default_rng(1))
    assert np.abs(flatten(render_parts(turned)) - flatten(render_parts(cell))).max() < 0.01


def test_resampling_keeps_the_topology_and_meets_the_spacing():
    fine = edits.resample(parse(CLEAN), 1)
    assert outline(fine) == pytest.approx(outline(parse(CLEAN)), rel=0.005)
    assert np.median(fine.segment_length) == pytest.approx(1, abs=0.02)


def test_the_scale_bar_is_true():
    drawing = Drawing.fit(parse("1 1 0 0 0 5 -1\n2 3 5 0 0 1 1\n3 3 505 0 0 1 2"), (1000, 400))
    svg = ET.fromstring(drawing.svg())
    dendrite, bar = svg[0][0].get("d"), svg[2].get("d")
    x0, x1 = (float(part.split()[0]) for part in dendrite.split("M")[2].split("L"))
    bar_px = float(bar.split("H")[1].split("V")[0]) - float(bar[1:].split()[0])
    assert (svg[3].text, bar_px) == ("100 µm", pytest.approx((x1 - x0) / 5, abs=0.2))


def test_faults_are_marked_in_colour():
    def n_orange(name):
        cell = venmorph.read(FORMS / name)
        side_view = np.array(Image.open(io.BytesIO(faults_png(cell, venmorph.check(cell).qc))))[
            :450
        ]
        return (side_view == (0xD9, 0x7A, 0)).all(axis=2).sum()

    assert n_orange("clean.swc") == 0 < n_orange("z_jump.swc")
