"""The table of true quantities. Results, CSV files, the page, reports and the docs all use it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isnan
from typing import Any, Generic, TypeVar

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats, Ints
from venmorph.morphometry.hulls import dendrite_hull_volumes
from venmorph.morphometry.parts import PARTS, Parts, kinds_in_parts, ratio
from venmorph.morphometry.poles import Poles
from venmorph.morphometry.position import Position
from venmorph.morphometry.sholl import STEP_UM, usual_profiles
from venmorph.results import Morphometrics

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Quantity(Generic[Subject]):
    """A column of the table. What the file cannot tell is None, or NaN within an array."""

    key: str
    title: str
    unit: str
    definition: str
    measure: Callable[[Subject], Any]
    highest: float = np.inf
    lowest: float = 0
    """The ends of what is possible."""
    is_count: bool = False

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


def _ratio(above: Any, below: Any) -> Any:
    return above / below if above is not None and below else None


def _soma_area(neuron: Neuron) -> float | None:
    return neuron.soma.area_um2(neuron.radius[0]) if neuron.soma and neuron.has_soma_size else None


def _of_the_poles(measure: Callable[[Poles], Any], needs_radii: bool) -> Callable[[Neuron], Any]:
    def of_the_cell(neuron: Neuron) -> Any:
        poles = neuron.once(Poles.of)
        return measure(poles) if poles and (neuron.has_radii or not needs_radii) else None

    return of_the_cell


def _of_the_profiles(measure: Callable[[Ints], Any]) -> Callable[[Parts], Floats]:
    def of_each_part(parts: Parts) -> Floats:
        profiles = usual_profiles(parts.runs.neuron)
        of_parts = (profiles.get(prefix.rstrip("_")) for prefix in PARTS)
        return np.array([np.nan if found is None else measure(found) for found in of_parts])

    return of_each_part


def _critical_radius(counts: Ints) -> float:
    return STEP_UM * (int(counts.argmax()) + 1) if counts.any() else np.nan


def _hull_volumes(parts: Parts) -> Floats:
    volumes = dendrite_hull_volumes(parts.runs.neuron)
    return np.array([volumes.get(prefix, np.nan) for prefix in PARTS])


# fmt: off
OF_THE_CELL: tuple[Quantity[Neuron], ...] = (
    Quantity("n_nodes", "Nodes", "",
        "The number of points in the file",
        lambda cell: np.count_nonzero(cell.is_neurite) + (len(cell.soma.ids) if cell.soma else 0)),
    Quantity("soma_radius_um", "Soma radius", "µm",
        "The radius of a sphere, or else the mean distance from the centre to the silhouette. It "
        "is null if the soma is a mere node",
        lambda cell: cell.radius[0] if cell.has_soma_size else None),
    Quantity("soma_length_um", "Soma length", "µm",
        "The length of the silhouette along its long axis. It is null for a sphere",
        lambda cell: cell.soma and cell.soma.length_um),
    Quantity("soma_width_um", "Soma width", "µm",
        "The width of the silhouette across its long axis. It is null for a sphere",
        lambda cell: cell.soma and cell.soma.width_um),
    Quantity("soma_area_um2", "Soma area", "µm²",
        "The area of the silhouette, or of a section through a sphere's centre",
        _soma_area),
    Quantity("soma_depth_um", "Depth below the pia", "µm",
        "The distance to the pia's nearest point, in X and Y",
        lambda cell: Position(cell).depth_um),
    Quantity("soma_relative_depth", "Relative depth", "",
        "The depth as a share of the cortex, from 0 at the pia to 1 at the white matter",
        lambda cell: Position(cell).relative_depth, 1),
    Quantity("soma_layer", "Layer", "",
        "The soma's layer as text, from the layers' outlines or borders",
        lambda cell: Position(cell).layer),
    Quantity("apical_angle_to_pia_deg", "Apical angle to the pia", "°",
        "The angle between the apical stem's first 100 µm and the shortest way to the pia",
        lambda cell: Position(cell).apical_angle_deg, 180),
    Quantity("apical_is_inferred", "Apical found by the model", "",
        "1 if the model found the apical stem, 0 if the file types it, and null if there is none",
        lambda cell: int(cell.apical_is_inferred) if cell.once(kinds_in_parts)["apical_"] else None,
        1),
    Quantity("soma_elongation", "Soma elongation", "",
        "The soma's length divided by its width. It is null for a sphere",
        lambda cell: cell.soma and _ratio(cell.soma.length_um, cell.soma.width_um)),
    Quantity("apical_stem_calibre_um", "Apical pole's calibre", "µm",
        "The mean diameter over the first 40 µm of the apical stem",
        _of_the_poles(lambda poles: poles.apical.calibre_um, needs_radii=True)),
    Quantity("basal_stem_calibre_um", "Basal pole's calibre", "µm",
        "The mean diameter over the first 40 µm of the thickest other stem",
        _of_the_poles(lambda poles: poles.basal.calibre_um, needs_radii=True)),
    Quantity("stem_angle_deg", "Angle between the poles", "°",
        "The angle at the soma between the two poles, each taken 40 µm along",
        _of_the_poles(lambda poles: poles.angle_deg, needs_radii=False), 180),
    Quantity("basal_trunk_length_um", "Basal trunk length", "µm",
        "The straight distance to where the basal pole becomes thinner than both 2 µm and half "
        "its calibre",
        _of_the_poles(lambda poles: poles.trunk_um, needs_radii=True)),
    Quantity("brush_n_branches", "Branches at the trunk's end", "",
        "The branches of 8 µm or more that start within 40 µm of the basal trunk's end. It is "
        "null if the trunk is cut",
        _of_the_poles(lambda poles: None if poles.basal.ends_thick else poles.n_brush_branches,
            needs_radii=True)),
    Quantity("axon_origin_um", "Axon origin", "µm",
        "How far along a dendrite the axon leaves, or 0 if it leaves the soma. It is null if the "
        "file does not tell",
        _of_the_poles(lambda poles: poles.axon_origin_um, needs_radii=False)),
)
OF_EACH_PART: tuple[Quantity[Parts], ...] = (
    Quantity("n_stems", "Stems", "",
        "The neurites that leave the soma",
        lambda parts: parts.n_stems, is_count=True),
    Quantity("n_forks", "Forks", "",
        "The nodes with two or more children. A dendrite does not fork where the axon leaves it",
        lambda parts: parts.n_forks, is_count=True),
    Quantity("n_tips", "Tips", "",
        "The nodes with no children",
        lambda parts: parts.n_tips, is_count=True),
    Quantity("total_length_um", "Length", "µm",
        "The length of all branches, without the link from the soma to each stem",
        lambda parts: parts.length),
    Quantity("surface_um2", "Surface", "µm²",
        "The surface of all segments, each taken as a truncated cone between its two nodes",
        lambda parts: parts.over_frusta(parts.runs.frusta.surface)),
    Quantity("volume_um3", "Volume", "µm³",
        "The volume of all segments, each taken as a truncated cone",
        lambda parts: parts.over_frusta(parts.runs.frusta.volume)),
    Quantity("mean_diameter_um", "Mean diameter", "µm",
        "The mean diameter of the segments, weighted by their length",
        lambda parts: parts.per_um(parts.runs.frusta.diameter_times_length)),
    Quantity("max_reach_um", "Reach", "µm",
        "The straight distance from the soma's centre to the furthest node",
        lambda parts: parts.furthest(parts.runs.neuron.radial_distance)),
    Quantity("max_path_um", "Longest path", "µm",
        "The longest way along the branches, from a stem's start to a tip",
        lambda parts: parts.furthest(parts.runs.neuron.path_distance)),
    Quantity("max_branch_order", "Highest branch order", "",
        "The most forks on the way to any node",
        lambda parts: parts.max_branch_order, is_count=True),
    Quantity("mean_contraction", "Contraction", "",
        "A branch's straight length divided by its traced length, averaged over the branches",
        lambda parts: parts.mean_over_branches(parts.branching.contraction), 1),
    Quantity("mean_partition_asymmetry", "Partition asymmetry", "",
        "|a − b| / (a + b − 2), where a and b are the tips on the two sides of a fork, averaged "
        "over the forks",
        lambda parts: parts.mean_over_forks(parts.branching.asymmetry), 1),
    Quantity("mean_fork_angle_deg", "Fork angle", "°",
        "The angle at a fork between the far ends of its two branches, averaged over the forks",
        lambda parts: parts.mean_over_forks(parts.branching.fork_angle_deg), 180),
    Quantity("n_spines", "Spines", "",
        "The spines that are marked. It is null for SWC and H5 files, which cannot mark them",
        lambda parts: parts.n_spines, is_count=True),
    Quantity("spines_per_um", "Spine density", "per µm",
        "The marked spines, divided by the part's length",
        lambda parts: ratio(parts.n_spines, parts.length)),
)
OF_THE_DENDRITES: tuple[Quantity[Parts], ...] = (
    Quantity("sholl_peak", "Sholl peak", "",
        "The most intersections with any one sphere, where the spheres are 10 µm apart",
        _of_the_profiles(lambda counts: counts.max()), is_count=True),
    Quantity("critical_radius_um", "Critical radius", "µm",
        "The radius of the first sphere that has the Sholl peak",
        _of_the_profiles(_critical_radius)),
    Quantity("sholl_area_um", "Sholl area", "µm",
        "The area under the Sholl curve, which is all intersections times 10 µm",
        _of_the_profiles(lambda counts: STEP_UM * counts.sum())),
    Quantity("taper_um_per_100_um", "Taper", "µm per 100 µm",
        "The diameter that is lost along the segments, for each 100 µm of their length",
        lambda parts: 100 * parts.per_um(parts.runs.frusta.diameter_lost), lowest=-np.inf),
    Quantity("hull_volume_um3", "Hull volume", "µm³",
        "The volume of the convex hull about the nodes, which is 0 for a flat tracing",
        _hull_volumes),
)
# fmt: on
_OF_PARTS = {
    prefix: OF_EACH_PART + (() if prefix in ("", "axon_") else OF_THE_DENDRITES) for prefix in PARTS
}


def _apical_over_basal(key: str, of: str) -> Quantity[Morphometrics]:
    (divided,) = (quantity for quantity in OF_EACH_PART if quantity.key == of)
    return Quantity(
        key,
        f"Apical over basal {divided.title.lower()}",
        "",
        f"The apical value of {of}, divided by the basal one",
        lambda values: _ratio(values[f"apical_{of}"], values[f"basal_{of}"]),
    )


RATIOS = (
    _apical_over_basal("apical_basal_length_ratio", "total_length_um"),
    _apical_over_basal("apical_basal_surface_ratio", "surface_um2"),
    _apical_over_basal("apical_basal_forks_ratio", "n_forks"),
    _apical_over_basal("apical_basal_reach_ratio", "max_reach_um"),
)
QUANTITIES: dict[str, Quantity[Any]] = {
    **{quantity.key: quantity for quantity in OF_THE_CELL},
    **{
        prefix + q.key: replace(q, key=prefix + q.key, title=f"{title}: {q.title.lower()}")
        for prefix, title in PARTS.items()
        for q in _OF_PARTS[prefix]
    },
    **{quantity.key: quantity for quantity in RATIOS},
}


def morphometrics(neuron: Neuron) -> Morphometrics:
    """Measure a cell, detached pieces included. Length, forks and tips follow NeuroM."""
    values = plain({quantity.key: quantity.measure(neuron) for quantity in OF_THE_CELL})
    columns = measure_parts(Parts.of(neuron), OF_EACH_PART + OF_THE_DENDRITES)
    for row, (prefix, kinds) in enumerate(neuron.once(kinds_in_parts).items()):
        # Where no stem is known to be apical, an apical length of 0 would be a guess.
        is_known = kinds or prefix not in ("apical_", "basal_")
        for quantity in _OF_PARTS[prefix]:
            values[prefix + quantity.key] = columns[quantity.key][row] if is_known else None
    return values | {quantity.key: quantity.measure(values) for quantity in RATIOS}


def measure_parts(parts: Parts, quantities: tuple[Quantity[Parts], ...]) -> dict[str, list[Any]]:
    """Work out each quantity for all the parts at once, as plain numbers or None."""
    columns = {}
    for quantity in quantities:
        number = int if quantity.is_count else float
        found = quantity.measure(parts).tolist()
        columns[quantity.key] = [None if isnan(value) else number(value) for value in found]
    return columns


def plain(values: dict[str, Any]) -> Morphometrics:
    """Turn NumPy's numbers into Python's."""
    return {key: v.item() if isinstance(v, np.generic) else v for key, v in values.items()}
