"""The arbor as a whole: what tells a pyramidal cell's basal skirt from another cell's dendrites."""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.morphometry.chords import TINY, Chords
from venmorph.morphometry.stems import stems_of

ARBOR_FEATURES = {
    "tip_reach": "Mean reach of the tips",
    "tip_unevenness": "How unevenly far the tips reach",
    "furthest_tip": "Reach of the furthest tip against the mean",
    "fork_reach": "How far out the forks lie, against the tips",
    "end_share": "Share of the dendrites that is end branches",
    "outwardness": "How directly the branches point away from the soma",
    "straightness": "Straightness of the branches",
    "lopsidedness": "How far the arbor lies to one side of the soma",
    "elongation": "Length of the arbor against its width",
    "tips_per_stem": "Tips for each stem",
    "stem_over_twigs": "Mean calibre of the stems against the twigs",
    "soma_over_reach": "Radius of the soma against the tips' reach",
}


def arbor_features(tree: Neuron) -> dict[str, float]:
    """Describe the shape of a prepared tree. Lengths and ratios of sizes enter as logarithms."""
    chords = tree.once(Chords.of)
    stems = stems_of(tree)
    tips = chords.is_last
    everywhere = np.ones(len(chords.end), bool)
    tip_reach = chords.mean(chords.reach, tips) + TINY
    weights = chords.length / (chords.length.sum() + TINY)
    moments = (chords.middle.T * weights) @ chords.middle
    _, width, length = np.sqrt(np.abs(np.linalg.eigvalsh(moments))) + TINY
    calibre = np.mean([stem.calibre_um for stem in stems]) + TINY
    features = {
        "tip_reach": np.log(tip_reach),
        "tip_unevenness": np.sqrt(chords.mean((chords.reach / tip_reach - 1) ** 2, tips)),
        "furthest_tip": np.log(chords.reach.max() / tip_reach + TINY),
        "fork_reach": chords.mean(chords.reach, ~tips) / tip_reach,
        "end_share": chords.mean(tips, everywhere),
        "outwardness": chords.outwardness(everywhere),
        "straightness": chords.length.sum() / (tree.segment_length.sum() + TINY),
        "lopsidedness": np.linalg.norm(weights @ chords.middle) / tip_reach,
        "elongation": np.log(min(length / width, 20)),
        "tips_per_stem": np.log(tips.sum() / len(stems)),
        "stem_over_twigs": np.log(calibre / (chords.mean(chords.diameter, tips) + TINY)),
        "soma_over_reach": np.log(tree.radius[0] / tip_reach),
    }
    return {key: float(value) for key, value in features.items()}
