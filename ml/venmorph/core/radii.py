"""Tell radii that were measured from radii that are noise.

Measured radii can jump too, along a beaded dendrite. But a tracer holds one width over many
nodes, and beaded or not, dendrites are thickest where they leave the soma.
"""

import numpy as np

from venmorph.core.types import Floats, Mask

_MIN_SEGMENTS = 20
# Each is a factor by which a radius grows along one segment, and a share of the segments.
_RESTLESS = (1.2, 0.2)
_JUMPY = (1.5, 0.05)
_LEAPING = (10.0, 0.005)
# By hand, this share of the segments keeps its radius, or this share has one of five widths.
_MIN_SHARE_HELD = 0.25
_MIN_SHARE_OF_FIVE_WIDTHS = 0.5
_MIN_CORRELATION_OF_NEIGHBOURS = 0.15
# The standard deviation of the radii's logarithms, above which they range widely.
_WIDE_SPREAD = 0.5
_STEM_UM = 30.0
_MIN_TAPER = 1.25


def are_noise(radius: Floats, radius_before: Floats, path_um: Floats) -> bool:
    """Judge the radii at both ends of each segment, given how far along its neurite it starts."""

    def widens(factor: float, share: float) -> bool:
        return bool(np.count_nonzero(radius > factor * radius_before) > share * len(radius))

    if len(radius) < _MIN_SEGMENTS or not any(widens(*x) for x in (_RESTLESS, _JUMPY, _LEAPING)):
        return False
    logs, logs_before = np.log(np.maximum([radius, radius_before], 1e-3 * radius.max()))
    is_by_hand = _are_set_by_hand(radius, radius_before)
    shared = np.mean((logs - logs.mean()) * (logs_before - logs.mean()))
    if not is_by_hand and shared < _MIN_CORRELATION_OF_NEIGHBOURS * logs.var():
        return True
    is_wild = not is_by_hand and widens(*_JUMPY) and logs.std() > _WIDE_SPREAD
    return bool(is_wild or widens(*_LEAPING)) and not _tapers(logs, path_um <= _STEM_UM)


def _are_set_by_hand(radius: Floats, radius_before: Floats) -> bool:
    in_five_widths = np.sort(np.unique_counts(radius).counts)[-5:].sum() / len(radius)
    held = np.mean(radius == radius_before)
    return bool(held > _MIN_SHARE_HELD or in_five_widths > _MIN_SHARE_OF_FIVE_WIDTHS)


def _tapers(logs: Floats, on_stem: Mask) -> bool:
    if on_stem.all() or not on_stem.any():
        return True  # There is nothing to compare, and so nothing against the radii.
    taper = logs[on_stem].mean() - logs[~on_stem].mean()
    by_chance = 3 * logs[~on_stem].std() / np.sqrt(on_stem.sum())
    return bool(taper > max(np.log(_MIN_TAPER), by_chance))
