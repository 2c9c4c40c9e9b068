"""How much of a cell there is: of all its dendrites, of its main stem, and of its axon.

These need no types. The main stem is the longest and thickest, and so the apical one if there is
one. Sizes and counts enter as logarithms.
"""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats
from venmorph.core.vectors import without_nan
from venmorph.models.stem_features import STEM_FEATURES, stem_features
from venmorph.morphometry.branching import Branching
from venmorph.morphometry.chords import TINY, Chords
from venmorph.morphometry.hulls import hull_of
from venmorph.morphometry.parts import PARTS, Parts
from venmorph.morphometry.sholl import usual_profiles
from venmorph.morphometry.stems import stems_of

SIZE_FEATURES = {
    "cable_length": "Length of the dendrites",
    "cable_reach": "Reach of the dendrites",
    "stem_number": "Number of stems",
    "tip_number": "Number of tips",
    "fork_depth": "Most forks along one path",
    "end_branch_length": "Length of an end branch",
    "inner_branch_length": "Length of an inner branch",
    "fork_asymmetry": "Asymmetry of the forks",
    "fork_angle": "Angle at the forks",
    "most_crossings": "Sholl peak",
    "enclosed_volume": "Volume of the dendrites' hull",
}
LONGEST_STEM_FEATURES = {
    "longest_length": "Length of the longest stem",
    "longest_tips": "Tips of the longest stem",
    "longest_tuft_tips": "Tips in the longest stem's tuft",
    "longest_tuft_length": "Length of the longest stem's tuft",
    "longest_oblique_tips": "Tips of the longest stem below its tuft",
    "longest_share": "Share of the dendrites that is on the longest stem",
    "longest_end_branch": "Length of an end branch of the longest stem",
    "others_length": "Length of all but the longest stem",
    "others_tips": "Tips of all but the longest stem",
    "others_mean_reach": "Mean reach of the tips of all but the longest stem",
    "others_reach": "Reach of the second longest stem",
}
DIAMETER_FEATURES = {
    "cable_diameter": "Diameter of the dendrites",
    "longest_calibre": "Calibre of the longest stem",
    "longest_far_diameter": "Diameter of the longest stem 100 to 200 µm out",
    "others_calibre": "Calibre of all but the longest stem",
    "twig_diameter": "Diameter of the end branches",
}
SOMA_FEATURES = {"soma_size": "Size of the soma"}
# Each is the apical model's feature of that name, for the main stem.
MAIN_STEM_FEATURES = {
    "main_stem_reach_over_most": "Reach of the main stem against the next",
    "main_stem_length_share": "Share of the dendrites that is on the main stem",
    "main_stem_tips_share": "Share of the tips that are on the main stem",
    "main_stem_nearest_bearing": "How close to the main stem another leaves the soma",
    "main_stem_mean_bearing": "How far the other stems leave on the main stem's side",
    "main_stem_trunk_fork_share": "Share of the main stem's branches that leave its trunk",
    "main_stem_fork_reach": "How far along the main stem its forks lie",
    "main_stem_outwardness": "How directly the main stem's branches point outwards",
    "main_stem_alignment": "How closely the main stem's branches follow its course",
    "main_skirt_offset": "How far the skirt lies to the main stem's side",
    "main_skirt_evenness": "How unevenly far the skirt's tips reach",
    "main_skirt_fork_reach": "How far out the skirt's forks lie",
    "main_skirt_end_share": "Share of the skirt that is end branches",
    "main_skirt_outwardness": "How directly the skirt points outwards",
}
MAIN_CALIBRE_FEATURES = {
    "main_stem_calibre_over_most": "Calibre of the main stem against the next",
    "main_stem_far_over_mean": "Diameter of the main stem further out, against the others",
    "main_stem_calibre_over_twigs": "Calibre of the main stem against the twigs",
    "main_stem_taper": "Share of its calibre that the main stem keeps",
}
AXON_FEATURES = {
    "axon_cable": "Length of the axon",
    "axon_tips": "Tips of the axon",
    "axon_reach": "Reach of the axon",
    "axon_mean_distance": "Mean distance of the axon from the soma",
    "axon_length_spread": "Spread of the axon along its longest axis",
    "axon_width_spread": "Spread of the axon across its longest axis",
    "axon_lopsidedness": "How far the axon lies to one side of the soma",
    "axon_volume": "Volume of the axon's hull",
}
# A branch that ends beyond this share of its stem's reach is in the tuft.
_TUFT_FROM = 0.7
_USUAL_FORK_ANGLE_DEG = 60.0


def size_features(tree: Neuron) -> dict[str, float]:
    """Describe the size, the longest stem and the diameters of a prepared tree."""
    chords = tree.once(Chords.of)
    stems = stems_of(tree)
    branching = tree.once(Branching)
    fork_angles = without_nan(branching.fork_angle_deg)
    most_crossings = max(usual_profiles(tree).get("dendrite", [0]))
    longest = max(stems, key=lambda stem: stem.reach_um)
    length = chords.length
    last = chords.is_last
    on = chords.on(longest)
    in_tuft = on & (chords.reach > _TUFT_FROM * longest.reach_um)
    others_calibres = np.array([stem.calibre_um for stem in stems if stem is not longest])
    # fmt: off
    values = [
        *np.log1p([length.sum(), chords.reach.max(), len(tree.stems), last.sum()]),
        *np.log1p([tree.branch_order.max(), _mean(length[last]), _mean(length[~last])]),
        _mean(branching.asymmetry), _mean(fork_angles, _USUAL_FORK_ANGLE_DEG),
        *np.log1p([most_crossings, hull_of(tree.xyz[tree.is_neurite]).volume]),

        *np.log1p([length[on].sum(), (on & last).sum(), (in_tuft & last).sum()]),
        *np.log1p([length[in_tuft].sum(), (on & ~in_tuft & last).sum()]),
        length[on].sum() / (length.sum() + TINY),
        *np.log1p([_mean(length[on & last]), length[~on].sum(), (~on & last).sum()]),
        *np.log1p([chords.mean(chords.reach, ~on & last), chords.reach[~on].max(initial=0)]),

        *np.log(0.01 + np.array([
            chords.mean(chords.diameter, on | ~on), longest.calibre_um,
            longest.diameter_um(100, 200), _mean(others_calibres, 1),
            chords.mean(chords.diameter, last),
        ])),
        np.log1p(tree.radius[0]),
    ]
    # fmt: on
    keys = [*SIZE_FEATURES, *LONGEST_STEM_FEATURES, *DIAMETER_FEATURES, *SOMA_FEATURES]
    return dict(zip(keys, map(float, values), strict=True))


def main_stem_features(tree: Neuron) -> dict[str, float]:
    """Describe the main stem against the others. With under two stems, all features are 0."""
    keys = [*MAIN_STEM_FEATURES, *MAIN_CALIBRE_FEATURES]
    stems = stems_of(tree)
    if len(stems) < 2:
        return dict.fromkeys(keys, 0.0)
    main = int(np.argmax([stem.reach_um * stem.calibre_um**2 for stem in stems]))
    of_main = dict(zip(STEM_FEATURES, tree.once(stem_features)[main].tolist(), strict=True))
    return {key: of_main[key.removeprefix("main_")] for key in keys}


def axon_features(neuron: Neuron) -> dict[str, float]:
    """Describe the axon of the cell as it was read. With no axon, all features are 0."""
    on_axon = neuron.is_axon
    if not (cable := neuron.segment_length[on_axon].sum()):
        return dict.fromkeys(AXON_FEATURES, 0.0)
    weight = neuron.segment_length[on_axon] / cable
    middles = neuron.middle[on_axon]
    centre = weight @ middles
    distance = weight @ neuron.radial_distance[on_axon]
    moments = ((middles - centre).T * weight) @ (middles - centre)
    _, width, length = np.sqrt(np.abs(np.linalg.eigvalsh(moments)))
    reach = neuron.radial_distance[on_axon].max()
    n_tips = Parts.of(neuron).n_tips[list(PARTS).index("axon_")]
    values = [
        *np.log1p(np.array([cable, n_tips, reach, distance, length, width])),
        np.linalg.norm(centre) / (distance + TINY),
        np.log1p(hull_of(neuron.xyz[on_axon]).volume),
    ]
    return dict(zip(AXON_FEATURES, map(float, values), strict=True))


def _mean(values: Floats, of_none: float = 0) -> float:
    return float(values.mean()) if len(values) else of_none
