"""The paper's two experiments."""

import numpy as np
import pytest

from benchmarks.figures import NOISE, brick_and_grass, five_regions
from gabor_legion import load_config, segment
from gabor_legion.measure.score import score


def active_share(firing, region):
    """How much of a region is active at each group's moment."""
    return (firing.record.activity(firing.moments, np.flatnonzero(region)) > 0).mean(axis=1)


def test_each_grating_fires_as_one_group_at_its_own_time_and_the_noise_is_silent():
    image, truth = five_regions()
    result = segment(image, load_config("paper"))
    shares = np.array([active_share(result.firing, truth == label) for label in range(1, 6)])
    gratings = np.delete(shares, NOISE - 1, axis=0)
    assert sorted(gratings.argmax(axis=1)) == [0, 1, 2, 3]
    assert gratings.max(axis=1).min() > 0.9
    assert np.sort(gratings)[:, -2].max() < 0.05
    assert np.mean(result.labels[truth == NOISE] == 0) > 0.7
    assert result.regions.orientation[1 + gratings.argmax(axis=1)].tolist() == [0, 90, 135, 45]

    limit = segment(image, load_config("paper", ["legion.engine=event"]))
    np.testing.assert_array_equal(limit.labels, result.labels)


@pytest.mark.parametrize("seed", range(4))
def test_other_gratings_come_apart_too(seed):
    rng = np.random.default_rng(seed)
    gratings = zip(rng.uniform(3, 11, 4), rng.permutation([0, 45, 90, 135]), strict=True)
    image, truth = five_regions(list(gratings), seed=seed)
    result = segment(image, load_config("paper", ["legion.engine=event"]))
    assert result.labels.max() == 4
    assert score(result.labels, truth).co > 90


def test_two_natural_textures_give_two_major_groups():
    image, truth = brick_and_grass()
    result = segment(image, load_config("paper-natural"))
    assert score(result.labels, truth).co > 93
    assert all(active_share(result.firing, truth == label).max() > 0.9 for label in (1, 2))


@pytest.mark.parametrize("preset", ["paper", "paper-natural"])
def test_flat_grey_and_missing_data_are_silent(preset):
    config = load_config(preset, ["legion.engine=event", "textons.cell=3"])
    assert not segment(np.full((20, 31), 7.0), config).labels.any()
    image = np.cos(np.indices((64, 64))[1] * 1.1)
    image[10:20, 10:20] = np.nan
    labels = segment(image, config).labels
    assert not labels[10:20, 10:20].any()
    assert labels[40:, 30:50].all()
