import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from gabor_legion.errors import InputError
from gabor_legion.measure.score import Score, score
from tests.label_maps import blobs


def halves(at):
    return np.tile(np.arange(100) >= at, (20, 1))


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_scikit_learn_and_the_dense_assignment(seed):
    labels, truth = blobs(seed), blobs(seed // 2, smooth=2.5)
    table = contingency_matrix(truth.ravel(), labels.ravel())
    result = score(labels, truth)
    assert result.ari == pytest.approx(100 * adjusted_rand_score(truth.ravel(), labels.ravel()))
    assert result.co == pytest.approx(100 * table[linear_sum_assignment(-table)].sum() / truth.size)
    assert (result.regions, result.segments) == table.shape


@pytest.mark.parametrize(("at", "cs", "co"), [(53, 97, 97), (63, 50, 87), (70, 0, 80)])
def test_a_shifted_border(at, cs, co):
    result = score(halves(at), halves(50))
    assert (result.cs, result.co, result.border_error) == (cs, co, at - 50)


def test_numbers_types_and_colours_do_not_matter():
    truth = blobs(0)
    colours = np.stack([truth % 4, truth // 4, 0 * truth], axis=2).astype(np.uint8)
    count = len(np.unique(truth))
    for labels in 2**40 - truth.astype(int), np.where(truth, truth / 7, np.nan), colours:
        assert score(labels, truth) == Score(100, 100, 100, 0, count, count)


def test_maps_without_a_border():
    assert score(halves(0), halves(0)) == Score(100, 100, 100, 0, 1, 1)
    assert np.isnan(score(halves(0), halves(50)).border_error)


def test_seventy_thousand_regions():
    truth = np.arange(70_000).reshape(250, 280).repeat(3, axis=0).repeat(3, axis=1)
    result = score(np.roll(truth, 1, axis=1), truth)
    assert (result.regions, result.co) == (70_000, pytest.approx(200 / 3))


def test_sizes_must_match():
    with pytest.raises(InputError, match="100 x 20 pixels, but the truth is 20 x 100"):
        score(halves(5), halves(5).T)
