"""Intervals and tests with the donor as the unit: cells of one brain are not independent."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

from venmorph.core.types import Record

ERROR_RATE = 0.05


class Estimate(Record):
    """A mean with its 95 % interval, which needs at least two donors."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None


def mean_of_donors(values: Sequence[float]) -> Estimate:
    """Student's interval on one value for each donor."""
    if len(values) < 2:
        return Estimate(mean=values[0] if values else None)
    return _around(
        float(np.mean(values)), float(np.var(values, ddof=1)) / len(values), len(values) - 1
    )


def share_of_donors(shares: Sequence[float], n_cells: int) -> Estimate:
    """Wilson's interval at the effective sample size that the donors' spread implies.

    That size lies between the number of donors and the number of cells. Where the donors do not
    differ at all, their spread says nothing, and it is the number of donors.
    """
    if len(shares) < 2:
        return mean_of_donors(shares)
    n_donors, share = len(shares), float(np.mean(shares))
    variance = float(np.var(shares, ddof=1)) / n_donors
    if variance < 1e-12:
        return wilson(share, n_donors)
    n = float(np.clip(share * (1 - share) / variance, n_donors, n_cells))
    return wilson(share, n, stats.t.isf(ERROR_RATE / 2, n_donors - 1))


def wilson(share: float, n: float, z: float = 1.959964) -> Estimate:
    middle = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return Estimate(mean=share, low=max(middle - half, 0), high=min(middle + half, 1))


def difference(
    first: Mapping[str, float], second: Mapping[str, float]
) -> tuple[Estimate, float | None]:
    """The difference of two groups' means, each given by donor, and its p value.

    It is Welch's test where no donor is in both groups and the paired test where all are.
    In between, the shared donors' covariance counts and the degrees of freedom are interpolated.
    """
    a, b = np.array(list(first.values())), np.array(list(second.values()))
    if min(len(a), len(b)) < 2:
        return Estimate(mean=float(a.mean() - b.mean()) if len(a) and len(b) else None), None
    gap = float(a.mean() - b.mean())
    var_a, var_b = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    pairs = np.array([(first[donor], second[donor]) for donor in first if donor in second])
    variance = var_a + var_b
    if len(pairs) >= 2 and pairs.std(axis=0).all():
        covariance = np.corrcoef(pairs.T)[0, 1] * a.std(ddof=1) * b.std(ddof=1)
        variance -= 2 * covariance * len(pairs) / (len(a) * len(b))
    if variance <= 1e-12 * (a @ a + b @ b):
        return Estimate(mean=gap), None
    welch = (var_a + var_b) ** 2 / (var_a**2 / (len(a) - 1) + var_b**2 / (len(b) - 1))
    paired_share = 2 * len(pairs) / (len(a) + len(b))
    freedom = max(paired_share * (len(pairs) - 1) + (1 - paired_share) * welch, 1)
    return _around(gap, variance, freedom), float(2 * stats.t.sf(abs(gap) / variance**0.5, freedom))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust so that any false finding among them has at most the stated chance."""
    tested = sorted((p, i) for i, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    running = 0.0
    for rank, (p, i) in enumerate(tested):
        adjusted[i] = running = min(max(running, (len(tested) - rank) * p), 1.0)
    return adjusted


def _around(mean: float, variance: float, freedom: float) -> Estimate:
    half = float(stats.t.isf(ERROR_RATE / 2, freedom)) * math.sqrt(variance)
    return Estimate(mean=mean, low=mean - half, high=mean + half)
