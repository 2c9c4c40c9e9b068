import pytest

from venmorph.stats.raters import cohen_kappa, fleiss_kappa


def test_kappas_worked_by_hand():
    # Agreement is 3/4, and chance (2 × 1 + 2 × 3) / 16.
    assert cohen_kappa(list("aabb"), list("abbb")) == pytest.approx(0.5)
    # Agreement is (1 + 1/3) / 2, and chance (2/3)² + (1/3)².
    assert fleiss_kappa(["aaa", "abb"]) == pytest.approx((2 / 3 - 5 / 9) / (4 / 9))
    assert fleiss_kappa(["aa", "aa"]) is cohen_kappa("aa", "aa") is None
