import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, jaccard_score
from sklearn.metrics.cluster import contingency_matrix

from gabor_legion.errors import InputError
from gabor_legion.measure.score import Comparison, Score, score, score_folder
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
        assert score(labels, truth) == Score(100, 100, 100, 0, count, count, 100, 0)


def test_maps_without_a_border():
    assert score(halves(0), halves(0)) == Score(100, 100, 100, 0, 1, 1, 100, 0)
    assert np.isnan(score(halves(0), halves(50)).border_error)


def test_seventy_thousand_regions():
    truth = np.arange(70_000).reshape(250, 280).repeat(3, axis=0).repeat(3, axis=1)
    result = score(np.roll(truth, 1, axis=1), truth)
    assert (result.regions, result.co) == (70_000, pytest.approx(200 / 3))


def test_sizes_must_match():
    with pytest.raises(InputError, match="100 x 20 pixels, but the truth is 20 x 100"):
        score(halves(5), halves(5).T)


def test_iou_and_share_error_of_a_shifted_border():
    result = score(halves(60), halves(50))
    assert (result.miou, result.share_error) == pytest.approx((50 * (50 / 60 + 40 / 50), 10))
    one_class = score(halves(0), halves(30))
    assert (one_class.miou, one_class.share_error) == pytest.approx((35, 30))


def test_ignored_truth_counts_in_no_measure():
    truth = halves(50) + 1
    labels = truth.copy()
    truth[:, 70:80], labels[:, 72:78] = 0, 9
    assert score(labels, truth, ignore=0) == Score(100, 100, 100, 0, 2, 2, 100, 0)
    with pytest.raises(InputError, match="holds only 0"):
        score(labels, 0 * truth, ignore=0)


def test_one_matching_notices_classes_that_swap_between_images():
    images = [Comparison.of(each, halves(30)) for each in (halves(30), ~halves(30), ~halves(30))]
    for match, each in ("each", [100] * 3), ("folder", [0, 100, 100]), ("none", [100, 0, 0]):
        scores, mean = score_folder(images, match)
        assert [one.co for one in scores] == each
        assert (mean.co, mean.share_error) == pytest.approx((np.mean(each), 40 * each.count(0) / 3))


@pytest.mark.parametrize("seed", range(3))
def test_a_folders_miou_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truths = [random.integers(0, top, (20, side)) for top, side in [(3, 9), (5, 30), (2, 14)]]
    maps = [np.where(random.random(t.shape) < 0.3, random.integers(1, 7), t) for t in truths]
    true, found = (np.concatenate([each.ravel() for each in arrays]) for arrays in (truths, maps))
    expected = jaccard_score(true[true > 0], found[true > 0], labels=[1, 2, 3, 4], average="macro")
    for match, shift in ("none", 0), ("folder", 10):
        images = [Comparison.of(m + shift, t, 0) for m, t in zip(maps, truths, strict=True)]
        assert score_folder(images, match)[1].miou == pytest.approx(100 * expected)
