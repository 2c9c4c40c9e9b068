import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from venmorph.stats.raters import cohen_kappa, fleiss_kappa


def test_kappas_worked_by_hand():
    # Agreement is 3/4, and chance (2 × 1 + 2 × 3) / 16.
    assert cohen_kappa("aabb", "abbb").mean == pytest.approx(0.5)
    # Agreement is (1 + 1/3) / 2, and chance (2/3)² + (1/3)².
    assert fleiss_kappa(["aaa", "abb"]).mean == pytest.approx((2 / 3 - 5 / 9) / (4 / 9))
    assert fleiss_kappa(["aa", "aa"]).mean is cohen_kappa("aa", "aa").mean is None


def test_kappas_are_the_libraries():
    labels = np.random.default_rng(0).choice(list("aabc"), (30, 3))
    first, second, _ = labels.T.tolist()
    assert cohen_kappa(first, second).mean == pytest.approx(cohen_kappa_score(first, second))
    counts = inter_rater.aggregate_raters(labels)[0]
    assert fleiss_kappa(labels.tolist()).mean == pytest.approx(inter_rater.fleiss_kappa(counts))


@pytest.mark.parametrize(("n_cells", "n_raters"), [(8, 2), (40, 2), (20, 4)])
def test_the_interval_holds_the_true_kappa(n_cells, n_raters):
    """A rater who knows the class with chance q, and else guesses, gives a kappa of q²."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        truth, guess = (rng.choice(list("aab"), (n_cells, k)) for k in (1, n_raters))
        kappa = fleiss_kappa(np.where(rng.random(guess.shape) < 0.85, truth, guess).tolist())
        covered += [] if kappa.mean is None else [kappa.low <= 0.85**2 <= kappa.high]
    assert np.mean(covered) >= 0.92
