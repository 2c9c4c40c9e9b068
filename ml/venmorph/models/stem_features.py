"""Each stem against the cell's others: what the apical model sees.

Nothing here depends on the cell's orientation, its axon or the spacing of its nodes. Lengths,
diameters and their ratios enter as logarithms.
"""

import numpy as np

from venmorph.core.neuron import Neuron
from venmorph.core.types import Floats, Mask
from venmorph.morphometry.chords import TINY, Chords, unit
from venmorph.morphometry.stems import Stem, stems_of

_SIZES = {
    "root": "diameter at its root",
    "calibre": "calibre",
    "far": "diameter 50 to 110 µm out",
    "end": "diameter at its end",
    "reach": "reach",
}
_AMOUNTS = {"length": "length", "volume": "volume", "tips": "tips"}
STEM_FEATURES = {
    **{f"stem_{key}": f"The stem's {words}" for key, words in _SIZES.items()},
    "stem_count": "Stems of the cell",
    "stem_soma": "Radius of the soma",
    "stem_twigs": "Diameter of the other stems' twigs",
    "stem_rest_reach": "Reach of the other stems",
    **{f"stem_{k}_over_most": f"The stem's {w} against the next" for k, w in _SIZES.items()},
    **{f"stem_{k}_over_mean": f"The stem's {w} against the others" for k, w in _SIZES.items()},
    **{f"stem_{k}_over_most": f"The stem's {w} against the next" for k, w in _AMOUNTS.items()},
    **{f"stem_{k}_share": f"The stem's share of the cell's {w}" for k, w in _AMOUNTS.items()},
    "stem_calibre_over_twigs": "The stem's calibre against the twigs",
    "stem_far_over_twigs": "The stem's diameter 50 to 110 µm out, against the twigs",
    "stem_rest_over_twigs": "The other stems' calibre against the twigs",
    "stem_calibre_over_soma": "The stem's calibre against the soma's radius",
    "stem_taper": "Share of its calibre that the stem keeps",
    "stem_nearest_bearing": "How close the nearest other stem leaves the soma",
    "stem_mean_bearing": "How far the other stems leave on the same side",
    "stem_straightness": "How well the stem keeps its course",
    "stem_trunk_forks": "Branches that leave the stem's trunk",
    "stem_trunk_fork_share": "Share of the stem's branches that leave its trunk",
    "stem_fork_reach": "How far along the stem its forks lie",
    "stem_outwardness": "How directly the stem's branches point away from the soma",
    "stem_alignment": "How closely the stem's branches follow its course",
    "skirt_offset": "How far the other stems lie to the stem's side of the soma",
    "skirt_beside": "Share of the other stems that runs beside the stem",
    "skirt_alignment": "How closely the other stems lie along the stem's axis",
    "skirt_tip_reach": "Mean reach of the other stems' tips",
    "skirt_evenness": "How unevenly far the other stems' tips reach",
    "skirt_fork_reach": "How far along the other stems their forks lie",
    "skirt_end_share": "Share of the other stems that is end branches",
    "skirt_outwardness": "How directly the other stems point away from the soma",
    "skirt_tips": "Tips for each of the other stems",
    "skirt_length": "Length of the other stems",
    "stem_has_diameters": "Whether diameters were measured",
}


def stem_features(tree: Neuron) -> Floats:
    """Make a row of `STEM_FEATURES` for each of two or more stems, thickest first."""
    chords = tree.once(Chords.of)
    stems = stems_of(tree)
    owned = np.array([chords.on(stem) for stem in stems])
    volume = chords.length * chords.diameter**2
    amounts = owned @ np.column_stack([chords.length, volume, chords.is_last]) + TINY
    sizes = np.array([_sizes(stem) for stem in stems]) + TINY
    directions = unit(np.array([stem.direction for stem in stems]))
    rows = []
    for i, stem in enumerate(stems):
        others = np.arange(len(stems)) != i
        facing = directions[others] @ directions[i]
        twig_um = chords.mean(chords.diameter, ~owned[i] & chords.is_last) + TINY
        calibres = [*sizes[i, 1:3], sizes[others, 1].mean()]
        # fmt: off
        rows.append([
            *np.log([*sizes[i], len(stems), tree.radius[0], twig_um, sizes[others, 4].max()]),
            *np.log(sizes[i] / sizes[others].max(axis=0)),
            *np.log(sizes[i] / sizes[others].mean(axis=0)),
            *np.log(amounts[i] / amounts[others].max(axis=0)),
            *amounts[i] / amounts.sum(axis=0),
            *np.log(np.divide(calibres, twig_um)),
            np.log(sizes[i, 1] / tree.radius[0]), sizes[i, 2] / sizes[i, 1],
            facing.max(), facing.mean(),
            *_own_form(stem, chords, owned[i], directions[i]),
            *_skirt(chords, ~owned[i], directions[i], len(stems) - 1),
            tree.has_radii,
        ])
        # fmt: on
    return np.array(rows)


def _sizes(stem: Stem) -> tuple[float, ...]:
    near = stem.diameter_um(0, 12)
    far = stem.diameter_um(50, 110)
    return near, stem.calibre_um, far, stem.end_diameter_um, stem.reach_um


def _own_form(stem: Stem, chords: Chords, own: Mask, direction: Floats) -> list[float]:
    """Describe a stem's own form.

    An apical stem keeps its course, and its branches leave one trunk all along.
    """
    tree = stem.tree
    n_forks = tree.is_fork[stem.trunk].sum()
    return [
        unit(tree.xyz[stem.trunk[-1:]] - tree.xyz[0])[0] @ direction,
        np.log1p(n_forks),
        n_forks / (own & chords.is_last).sum(),
        chords.mean(chords.reach, own & ~chords.is_last) / (stem.reach_um + TINY),
        chords.outwardness(own),
        chords.mean(np.abs(chords.heading @ direction), own),
    ]


def _skirt(chords: Chords, rest: Mask, direction: Floats, n_stems: int) -> list[float]:
    """Describe the other stems.

    Basal dendrites keep off the apical's side, fork early, and end about equally far out.
    """
    tips = rest & chords.is_last
    bearing = chords.bearing @ direction
    tip_reach = chords.mean(chords.reach, tips) + TINY
    return [
        chords.mean(chords.middle @ direction, rest) / tip_reach,
        chords.mean(bearing > 0.5, rest),
        chords.mean(np.abs(bearing), rest),
        np.log(tip_reach),
        np.sqrt(chords.mean((chords.reach / tip_reach - 1) ** 2, tips)),
        chords.mean(chords.reach, rest & ~tips) / tip_reach,
        chords.mean(chords.is_last, rest),
        chords.outwardness(rest),
        np.log(tips.sum() / n_stems),
        np.log1p(chords.length[rest].sum()),
    ]
