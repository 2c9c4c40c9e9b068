"""Intervals with the donor as the unit: cells of one brain are not independent."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from venmorph.core.types import Record

ERROR_RATE = 0.05


class Estimate(Record):
    """A mean with its 95 % interval, which needs at least two donors."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None


def mean_of_donors(
    values: Sequence[float], possible: tuple[float, float] = (-np.inf, np.inf)
) -> Estimate:
    """Student's interval on one value for each donor, cut off at what is possible."""
    if len(values) < 2:
        return Estimate(mean=values[0] if values else None)
    low, high = np.clip(DescrStatsW(values).tconfint_mean(ERROR_RATE), *possible)
    return Estimate(mean=fmean(values), low=low, high=high)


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
    return wilson(share, n, 2 * stats.norm.sf(stats.t.isf(ERROR_RATE / 2, n_donors - 1)))


def wilson(share: float, n: float, error_rate: float = ERROR_RATE) -> Estimate:
    low, high = proportion_confint(share * n, n, error_rate, "wilson")
    return Estimate(mean=share, low=max(low, 0), high=min(high, 1))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust so that any false finding among them has at most the stated chance."""
    tested = [p for p in p_values if p is not None]
    adjusted = iter(multipletests(tested, method="holm")[1].tolist() if tested else ())
    return [None if p is None else next(adjusted) for p in p_values]
