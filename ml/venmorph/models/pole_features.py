"""How far a cell is built about two opposite trunks: what the shipped table models see.

The "longest stem" reaches furthest from the soma, and the "opposite stem" is the one most like a
trunk on the other side. All but the features of calibre need only the skeleton, and those are
ratios, which a lab's bias in diameters leaves alone. Lengths and ratios enter as logarithms.
"""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.morphometry.chords import TINY, Chords, unit
from venmorph.morphometry.stems import Stem, opposite_pair, stems_of

POLE_FEATURES = {
    "longest_reach": "Reach of the longest stem",
    "opposite_reach": "Reach of the opposite stem",
    "opposite_over_longest": "Reach of the opposite stem against the longest",
    "next_over_opposite": "Reach of the furthest side stem against the opposite stem",
    "sides_over_opposite": "Mean reach of the side stems against the opposite stem",
    "side_share": "Share of the dendrites that is on side stems",
    "opposite_share": "Share of the dendrites besides the longest stem that is on the opposite one",
    "course_opposition": "How directly the two main stems run apart",
    "start_opposition": "How directly the two main stems leave the soma apart",
    "arbor_width": "Width of the arbor against its length",
    "longest_trunk": "How far the longest stem runs as one trunk",
    "opposite_trunk": "How far the opposite stem runs as one trunk",
    "opposite_trunk_share": "Share of the opposite stem's reach that it runs as one trunk",
    "longest_width": "Width of the longest stem's arbor against its reach",
    "opposite_width": "Width of the opposite stem's arbor against its reach",
    "opposite_fork_reach": "How far along the opposite stem its forks lie",
    "opposite_tips": "Tips of the opposite stem",
    "twin_reach": "Reach of a side stem that runs beside a main stem",
    "twin_calibre": "Calibre of a side stem that runs beside a main stem",
    "has_diameters": "Whether diameters were measured",
    "opposite_calibre": "Calibre of the opposite stem against the longest",
    "next_calibre": "Calibre of the thickest side stem against the opposite stem",
    "longest_thickness": "Calibre of the longest stem against the twigs",
    "opposite_thickness": "Calibre of the opposite stem against the twigs",
    "opposite_far_thickness": "Diameter of the opposite stem 50 to 110 µm out, against the twigs",
}
# These say nothing of a cell whose diameters were not measured.
OF_CALIBRE = frozenset(key for key in POLE_FEATURES if key.endswith(("calibre", "thickness")))
# A side stem counts as running beside a main stem while it is within about 75° of it.
_BESIDE_FROM_COSINE = 0.25


def pole_features(tree: Neuron) -> dict[str, float]:
    """Describe the two poles of a prepared tree. With under two stems, all features are 0."""
    stems = stems_of(tree)
    if len(stems) < 2:
        return dict.fromkeys(POLE_FEATURES, 0.0)
    chords = tree.once(Chords.of)
    longest, opposite = opposite_pair(stems)
    sides = [stem for stem in stems if stem not in (longest, opposite)]
    side_reach = [stem.reach_um for stem in sides] or [0.0]
    on_longest = chords.on(longest)
    on_opposite = chords.on(opposite)
    everywhere = np.ones(len(chords.end), bool)
    axis = unit((longest.course - opposite.course)[None])[0]
    along = np.sqrt(chords.mean((chords.middle @ axis) ** 2, everywhere))
    starts = unit(np.array([longest.direction, opposite.direction]))
    twig_um = chords.mean(chords.diameter, chords.is_last)
    reach = opposite.reach_um + TINY
    trunk_um = _trunk_um(opposite, chords)
    fork_reach = chords.mean(chords.reach, on_opposite & ~chords.is_last)
    twins = [
        (beside * stem.reach_um / (main.reach_um + TINY), beside * _thickness(stem, main))
        for stem in sides
        for main in (longest, opposite)
        if (beside := min(4 * (float(stem.course @ main.course) - _BESIDE_FROM_COSINE), 1)) > 0
    ]
    twin_reach, twin_calibre = np.minimum(np.max([(0, 0), *twins], axis=0), 1.5)
    return {
        "longest_reach": _log_ratio(longest.reach_um, 100),
        "opposite_reach": _log_ratio(reach, 100),
        "opposite_over_longest": reach / (longest.reach_um + TINY),
        "next_over_opposite": min(max(side_reach) / reach, 2),
        "sides_over_opposite": min(float(np.mean(side_reach)) / reach, 2),
        "side_share": chords.mean(~on_longest & ~on_opposite, everywhere),
        "opposite_share": chords.mean(on_opposite, ~on_longest),
        "course_opposition": -float(longest.course @ opposite.course),
        "start_opposition": -float(starts[0] @ starts[1]),
        "arbor_width": _log_ratio(chords.spread(axis, everywhere), along),
        "longest_trunk": _log_ratio(_trunk_um(longest, chords), 100),
        "opposite_trunk": _log_ratio(trunk_um, 100),
        "opposite_trunk_share": min(trunk_um / reach, 1.5),
        "longest_width": chords.spread(longest.course, on_longest) / (longest.reach_um + TINY),
        "opposite_width": chords.spread(opposite.course, on_opposite) / reach,
        "opposite_fork_reach": fork_reach / reach,
        "opposite_tips": _log_ratio((on_opposite & chords.is_last).sum(), 1),
        "twin_reach": float(twin_reach),
        "twin_calibre": float(twin_calibre),
        "has_diameters": float(tree.has_radii),
        "opposite_calibre": _log_ratio(opposite.calibre_um, longest.calibre_um),
        "next_calibre": min(max((_thickness(stem, opposite) for stem in sides), default=0.0), 2),
        "longest_thickness": _log_ratio(longest.calibre_um, twig_um),
        "opposite_thickness": _log_ratio(opposite.calibre_um, twig_um),
        "opposite_far_thickness": _log_ratio(opposite.diameter_um(50, 110), twig_um),
    }


def _trunk_um(stem: Stem, chords: Chords) -> float:
    """Find how far the paths to two of the stem's tips run together, on average.

    Far tips count most.
    """
    tree = stem.tree
    own = chords.on(stem)
    below = tree.sum_below(tree.is_tip * tree.radial_distance**2)
    share = below[chords.end[own]] / (below[stem.trunk[0]] + TINY)
    return float(chords.length[own] @ share**2)


def _thickness(stem: Stem, against: Stem) -> float:
    return stem.calibre_um / (against.calibre_um + TINY)


def _log_ratio(above: float, below: float) -> float:
    return float(np.clip(np.log((above + TINY) / (below + TINY)), -3, 3))
