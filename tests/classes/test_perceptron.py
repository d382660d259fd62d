import numpy as np
import pytest
from scipy.special import log_softmax

from gabor_legion.classes.marks.perceptron import Training, _Committee, train


@pytest.fixture
def committee():
    rng = np.random.default_rng(0)
    committee = _Committee(members=2, size=5, hidden=4, count=3, rng=rng)
    committee._flat[:] = rng.normal(size=committee._flat.size)
    return committee


def test_the_gradient_is_that_of_the_cross_entropy_with_decay(committee):
    rng, settings = np.random.default_rng(1), Training(batch=10, decay=0.1)
    features, targets = rng.normal(size=(10, 5)), rng.dirichlet(np.ones(3), 10).T
    committee.differentiate(features, targets, settings)

    def loss():
        entropy = -np.sum(targets * log_softmax(committee.forward(features)[1], axis=1)) / 10
        matrices = committee._weights[0], committee._weights[2]
        return entropy + 0.1 / 2 * sum(np.square(each, dtype=float).sum() for each in matrices)

    for index, weight in enumerate(committee._flat.copy()):
        losses = []
        for committee._flat[index] in weight + 1e-4, weight - 1e-4, weight:
            losses.append(loss())
        assert committee._slope[index] == pytest.approx((losses[0] - losses[1]) / 2e-4, abs=0.005)


def test_one_wide_perceptron_gives_the_members_mean(committee):
    features, bias = np.random.default_rng(1).normal(size=(10, 5)), np.arange(3)
    expected = committee.forward(features)[1].mean(axis=0).T + bias
    assert committee.as_one(bias).logits(features) == pytest.approx(expected, abs=1e-5)


def test_it_learns_classes_that_no_line_parts():
    rng = np.random.default_rng(0)
    corners = rng.choice([-1, 1], (1000, 2))
    points = np.float32(corners.repeat(4, axis=1) + rng.normal(0, 0.3, (1000, 8)))
    classes = (corners.prod(axis=1) > 0).astype(int)
    fitted = train(points[:60], classes[:60], points, np.zeros((1, 8), np.float32), Training())
    assert np.mean(fitted.logits(points).argmax(axis=1) == classes) > 0.99
