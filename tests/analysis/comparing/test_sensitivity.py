import numpy as np
import pytest

from labelparse.analysis.comparing.sensitivity import variance_shares

FACTORS = "parser", "model", "shots"


def test_shares_recover_the_effects_that_made_the_grid():
    parser, model, shots = np.meshgrid([-1, 1], [-1, 1], [-1, 1], indexing="ij")
    shares = variance_shares(5.0 + 3 * parser + 2 * shots + parser * model, FACTORS)
    expected = {"parser": 9 / 14, "shots": 4 / 14, "parser × model": 1 / 14}
    assert shares == pytest.approx(dict.fromkeys(shares, 0) | expected)


@pytest.mark.parametrize(("shape", "terms"), [((6, 5, 4), 7), ((6, 1, 4), 3)])
def test_shares_add_up_to_one(shape, terms):
    shares = variance_shares(np.random.default_rng(0).random(shape), FACTORS)
    assert len(shares) == terms
    assert sum(shares.values()) == pytest.approx(1)
