import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from gabor_legion.classes.log_odds import hinged
from training.fitting import fit, logistic_loss, merge_loss
from training.merges import Round

X, Y = np.random.default_rng(0).normal([[3], [-1]], [[2], [0.5]], (2, 500))
FEATURES = {"constant": np.ones(500), "x": X, "y": Y}


def loss_for(odds):
    return logistic_loss(expit(odds), np.ones(len(odds)))


def test_the_fit_recovers_known_weights_and_adds_the_leaning():
    weights = fit(FEATURES, loss_for(0.5 + 0.7 * X + 2 * Y), hinges=0, ridge=0, leaning=-1)
    assert np.ravel([*weights.values()]) == pytest.approx([-0.5, 0.7, 2], abs=0.01)


def test_hinges_recover_log_odds_that_no_line_gives():
    def odds(weights):
        return hinged(np.transpose([*weights.values()]) @ [*FEATURES.values()])

    true = odds({"constant": [0, -3, 2], "x": [0, 1, 0], "y": [0, 0, 3]})
    line, bent = (odds(fit(FEATURES, loss_for(true), hinges=n, ridge=0)) for n in (0, 1))
    assert np.abs(bent - true).mean() < 0.03 < 0.2 < np.abs(line - true).mean()


def rounds(rng):
    for kind in "a", "a", "b":
        yield Round(kind, 0, {}, rng.integers(4, size=10), rng.random(10), rng.random(5))


@pytest.mark.parametrize("seed", range(3))
def test_each_loss_gives_its_own_gradient(seed):
    rng = np.random.default_rng(seed)
    odds = rng.normal(size=30)
    for loss in logistic_loss(*rng.random((2, 30))), merge_loss([*rounds(rng)], {"a": 1, "b": 3}):
        expected = approx_fprime(odds, lambda each, loss=loss: loss(each)[0])
        assert loss(odds)[1] == pytest.approx(expected, abs=1e-6)


def test_the_merge_loss_vanishes_only_when_the_right_pair_merges():
    choice = Round("a", 0, {}, np.array([0, 0]), np.array([1.0, 0.0]), np.ones(1))
    loss = merge_loss([choice], {"a": 1})
    assert loss(np.array([-20, 20]))[0] < 1e-6
    assert loss(np.array([0, 0]))[0] == pytest.approx(2 * np.log(2))
