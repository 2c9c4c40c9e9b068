"""Agreement between raters, beyond chance."""

from collections import Counter
from collections.abc import Sequence


def cohen_kappa(first: Sequence[str], second: Sequence[str]) -> float | None:
    """Two raters on the same items. None where chance alone would make them agree on all."""
    from sklearn.metrics import cohen_kappa_score  # Slow to import.

    return float(cohen_kappa_score(first, second)) if len({*first, *second}) > 1 else None


def fleiss_kappa(items: Sequence[Sequence[str]]) -> float | None:
    """Any number of raters. Each item lists its ratings; those with under two are left out."""
    rated = [item for item in items if len(item) >= 2]
    totals = Counter(label for item in rated for label in item)
    if len(totals) < 2:
        return None
    by_chance = sum((k / totals.total()) ** 2 for k in totals.values())
    observed = sum(
        sum(k * (k - 1) for k in Counter(item).values()) / (len(item) * (len(item) - 1))
        for item in rated
    ) / len(rated)
    return (observed - by_chance) / (1 - by_chance)
