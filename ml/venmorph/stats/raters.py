"""Agreement between raters, beyond chance."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from venmorph.stats.donors import Estimate, wilson


def cohen_kappa(first: Sequence[str], second: Sequence[str]) -> Estimate:
    """Measure the agreement of two raters on the same items."""
    by_chance = sum(n * second.count(label) for label, n in Counter(first).items())
    agreed = [float(a == b) for a, b in zip(first, second, strict=True)]
    return _kappa(agreed, by_chance / len(first) ** 2)


def fleiss_kappa(items: Sequence[Sequence[str]]) -> Estimate:
    """Measure the agreement of any number of raters.

    Each item lists its ratings, and those with under two are left out.
    """
    rated = [item for item in items if len(item) >= 2]
    totals = Counter(label for item in rated for label in item)
    agreed = [
        sum(k * (k - 1) for k in Counter(item).values()) / (len(item) * (len(item) - 1))
        for item in rated
    ]
    return _kappa(agreed, sum((k / totals.total()) ** 2 for k in totals.values()))


def _kappa(agreed: Sequence[float], by_chance: float) -> Estimate:
    """Turn an agreement into kappa. The estimate is empty where chance alone would make all agree.

    The interval is Wilson's for the agreement, on kappa's scale. The usual ones shrink to a point
    when the raters agree on every one of a few cells.
    """
    if not agreed or by_chance == 1:
        return Estimate()
    share = wilson(fmean(agreed), len(agreed))
    return Estimate(**{key: max((p - by_chance) / (1 - by_chance), -1) for key, p in share})
