"""Which somata are large for their layer, elongated and radial: a shape, and no VEN label."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field
from scipy.spatial import KDTree

from venmorph.core.types import Floats, Mask, Names, Record
from venmorph.tissue.layers.cells import CellTable

_BORDER_CELLS = 300
_ANCHOR_STEP = 10
_NEAR_ANCHORS = 100


class SpindleRule(Record):
    size_percentile: float = Field(75, ge=0, le=100)
    """Large is above this percentile of its layer's areas or volumes, in its section."""
    min_elongation: float = Field(2.5, ge=1)
    """Length over width. Two round somata that are taken for one give 2.2."""
    max_angle_deg: float = Field(30, ge=0, le=90)
    """From the cortical radius."""


@dataclass(frozen=True)
class Spindles:
    """How each cell of a table compares with a spindle. What is not known is NaN."""

    radius_deg: Floats
    angle_deg: Floats
    is_large_and_elongated: Floats
    is_spindle_shaped: Floats

    @staticmethod
    def can_tell(table: CellTable) -> bool:
        sheet = table.sheet
        has_size = "area_um2" in sheet or "volume_um3" in sheet
        return has_size and "max_diameter_um" in sheet and "min_diameter_um" in sheet

    @classmethod
    def of(cls, table: CellTable, layers: Names, rule: SpindleRule) -> Self:
        def column(*names: str, otherwise: float = np.nan) -> Floats:
            found = (table.sheet.numbers(n, allow_empty=True) for n in names if n in table.sheet)
            return next(found, np.full(len(layers), otherwise))

        size = column("area_um2", "volume_um3")
        length = column("max_diameter_um")
        width = column("mid_diameter_um", "min_diameter_um")
        is_known = (size > 0) & (length > 0) & (width > 0) & (layers != "")
        is_known &= column("touches_edge") != 1
        radius = np.full(len(layers), np.nan)
        is_large = np.zeros(len(layers), bool)
        for _, rows in table.by_section():
            rows = rows[layers[rows] != ""]
            radius[rows] = cortical_radius_deg(table.xy[rows], layers[rows])
            for layer in np.unique(layers[rows[is_known[rows]]]):
                own = rows[(layers[rows] == layer) & is_known[rows]]
                is_large[own] = size[own] > np.percentile(size[own], rule.size_percentile)
        turn, tilt = np.radians(
            [column("orientation_deg") - radius, column("tilt_deg", otherwise=0)]
        )
        angle = np.degrees(np.arccos(np.abs(np.cos(turn) * np.cos(tilt))))
        is_candidate = is_large & (length >= rule.min_elongation * width)
        is_decided = is_known & ~(is_candidate & np.isnan(angle))
        return cls(
            radius,
            angle,
            np.where(is_known, is_candidate, np.nan),
            np.where(is_decided, is_candidate & (angle <= rule.max_angle_deg), np.nan),
        )

    @property
    def found(self) -> Mask:
        return np.equal(self.is_spindle_shaped, 1)

    def columns(self) -> dict[str, list[float | None]]:
        def listed(values: Floats, kind: type) -> list[float | None]:
            return [None if np.isnan(value) else kind(round(value, 1)) for value in values.tolist()]

        return {
            "angle_to_radius_deg": listed(self.angle_deg, float),
            "large_and_elongated": listed(self.is_large_and_elongated, int),
            "spindle_shaped": listed(self.is_spindle_shaped, int),
        }


def cortical_radius_deg(xy: Floats, layers: Names) -> Floats:
    """Find at each cell the direction across the nearest borders between layers, from x towards y.

    It needs no order of the layers, and follows a fold. NaN where there is only one layer.
    """
    names, layer = np.unique(layers, return_inverse=True)
    if len(names) < 2:
        return np.full(len(xy), np.nan)
    anchors = xy[np.lexsort(xy.T)[::_ANCHOR_STEP]]
    around = KDTree(xy).query(anchors, list(range(1, min(_BORDER_CELLS, len(xy)) + 1)))[1]
    doubled = np.zeros(len(anchors), complex)
    for i, near in enumerate(around):
        offsets = xy[near] - xy[near].mean(axis=0)
        slopes = np.linalg.lstsq(offsets, np.eye(len(names))[layer[near]])[0]
        # Squaring doubles each angle, so that slopes up and down add up.
        doubled[i] = ((slopes[0] + 1j * slopes[1]) ** 2).sum()
    if not (at_borders := np.abs(doubled) > 0.1 * np.abs(doubled).max()).any():
        return np.full(len(xy), np.nan)
    few = list(range(1, min(_NEAR_ANCHORS, at_borders.sum()) + 1))
    nearest = KDTree(anchors[at_borders]).query(anchors, few)[1]
    angles = np.degrees(np.angle(doubled[at_borders][nearest].sum(axis=1))) / 2 % 180
    return np.asarray(angles[KDTree(anchors).query(xy)[1]])
