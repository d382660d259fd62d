import numpy as np
import pytest
from scipy import stats

from gabor_legion.classes import merging
from gabor_legion.classes.gaussians import Gaussians, Regularisation, whiten
from gabor_legion.classes.merging import Stop
from gabor_legion.classes.texture.fit import merge_many
from gabor_legion.classes.texture.pairs import Pairs
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.features.histograms import Histograms, colour_bins
from gabor_legion.features.layout import Layout
from gabor_legion.features.textons import Textons

LAYOUT = Layout(frequencies=2, angles=2, chroma_channels=0)


def statistics_of(vectors, bins, classes):
    return TextureStatistics.of(Textons(vectors, LAYOUT, None, None, None, bins), classes)


def textures_of(classes, seed=0, *, kinds=None):
    """Random textons, around a mean that is each class's own or that of its kind."""
    rng = np.random.default_rng(seed)
    kinds = classes if kinds is None else kinds
    means = rng.normal(0, 1.5, (kinds.max() + 1, LAYOUT.size))
    vectors = (means[kinds] + rng.normal(0, 0.3, (*classes.shape, LAYOUT.size))).astype("f4")
    bins = colour_bins(vectors[None, ..., LAYOUT.lightness], 1)
    return vectors, statistics_of(vectors, bins, classes)


def blocks(count, side=8):
    return np.arange(count**2).reshape(count, count).repeat(side, 0).repeat(side, 1)


def test_a_model_has_the_mean_and_covariance_of_its_cells():
    vectors, textures = textures_of(blocks(2))
    own = vectors[blocks(2) == 3]
    assert textures.models.mean[3] == pytest.approx(own.mean(axis=0), abs=1e-4)
    assert textures.models.scatter[3] / 64 == pytest.approx(np.cov(own.T, bias=True), abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_merging_sums_equals_measuring_the_merged_classes(seed):
    into = np.random.default_rng(seed).permutation(np.arange(9) % 4)
    merged = textures_of(blocks(3), seed)[1].merged(into)
    direct = textures_of(into[blocks(3)], seed, kinds=blocks(3))[1]
    for one, other in [
        (merged.models.scatter, direct.models.scatter),
        (merged.unevenness, direct.unevenness),
        (merged.colours, direct.colours),
        *zip(merged.borders, direct.borders, strict=True),
    ]:
        assert one == pytest.approx(other, abs=0.01)


def test_whitening_leaves_unit_variance():
    roots = np.random.default_rng(0).normal(size=(3, 20, 20))
    covariances = roots @ roots.mT
    whiteners, spreads = whiten(covariances, 0.5)
    floored = covariances + 0.5 * np.eye(20)
    assert np.abs(whiteners @ floored @ whiteners.mT - np.eye(20)).max() < 1e-3
    assert spreads == pytest.approx(np.linalg.slogdet(floored)[1] / 2, rel=1e-4)


def test_costs_are_students_log_likelihood_but_for_a_constant():
    vectors = textures_of(blocks(2))[0]
    models, rows = Gaussians.fit(vectors, blocks(2)), vectors.reshape(-1, LAYOUT.size)
    costs = models.costs(
        rows, np.tile(np.arange(50), 4), 50 * np.arange(5), Regularisation(1000, 0.01, 20)
    ).reshape(4, 50)
    shapes = models.covariance(1000) + 0.01 * np.eye(LAYOUT.size)
    expected = [
        -stats.multivariate_t(mean, shape, df=20).logpdf(rows[:50])
        for mean, shape in zip(models.mean, shapes, strict=True)
    ]
    assert np.ptp(np.subtract(costs, expected)) < 0.01


def test_histograms_hold_shares_and_tell_colours_apart():
    planes = np.zeros((3, 4, 8), np.float32)
    planes[1, :, 4:] = 1
    bins = colour_bins(planes, 4)
    textures = statistics_of(np.zeros((1, 2, LAYOUT.size), "f4"), bins, np.array([[0, 1]]))
    colour, tint, grey = Histograms.of(textures.colours)
    assert (colour[0] @ colour[1], tint[0] @ tint[1], grey[0] @ grey[1]) == (0, 0, 1)


def test_every_touching_pair_is_compared_with_the_smaller_class_first():
    classes = np.repeat([0, 1, 2], [12, 4, 8])[None].repeat(8, axis=0)
    assert Pairs.of(textures_of(classes)[1]).pairs.tolist() == [[1, 0], [1, 2], [2, 0]]


def test_more_classes_than_one_block_are_merged_into_their_kinds(monkeypatch):
    monkeypatch.setattr(merging, "log_odds", lambda _, pair: pair["distance"] - np.log(5.1))
    classes = blocks(20, side=16)
    kinds = np.random.default_rng(0).integers(5, size=400)
    assert classes.max() > MOST_CLASSES
    textures, became, _ = merge_many(textures_of(classes, kinds=kinds[classes])[1], Stop())
    assert len(textures) == len(set(zip(kinds, became, strict=True))) == 5
