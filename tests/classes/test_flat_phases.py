"""Flat phases are classes, alone and beside textures, with no class of rims."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from benchmarks.phases import imaged, micrograph
from gabor_legion import segment
from gabor_legion.measure.score import score
from tests.scenes import assert_right, discs, grains, materials, settings, veins


@pytest.mark.parametrize("scene", [grains, lambda seed: micrograph(256, seed)], ids=["3", "4"])
@pytest.mark.parametrize("seed", range(3))
def test_flat_phases_are_found_with_their_borders_on_the_edges(scene, seed):
    image, truth = scene(seed)
    result = segment(image)
    assert result.by == "tone"
    assert_right(result.classes, truth)
    assert score(result.classes, truth).border_error < 1


def test_phases_of_one_lightness_are_told_by_their_colour():
    truth = grains(0)[1]
    levels = [[150, 110, 128], [115, 130, 128], [128, 128, 90]]
    image = np.dstack([imaged(truth, band, seed) for seed, band in enumerate(levels)])
    assert_right(segment(image).classes, truth)


def test_wide_soft_edges_make_no_class_of_rims():
    truth = 1 + discs(256, 64, 20)
    noise = np.random.default_rng(0).normal(0, 3, truth.shape)
    assert_right(segment(ndimage.gaussian_filter(80.0 * truth, 2) + noise).classes, truth)


def test_a_specimen_keeps_its_textures_in_a_black_surround():
    (image, truth), inside = materials(1, 320), discs(320, 320, 140)
    result = segment(image * inside)
    assert result.by == "tone and texture"
    assert_right(result.classes, np.where(inside, truth, 4))


def test_with_a_count_and_too_few_textures_it_turns_to_tone():
    image, truth = veins(6)
    result = segment(image, settings("links.classes=2"))
    assert result.by == "tone"
    assert_right(result.classes, truth)


def test_by_tone_finds_veins_3_pixels_wide():
    image, truth = veins(3)
    assert_right(segment(image, settings("links.by=tone")).classes, truth)


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_classes_gives_that_many_tones(count):
    classes = segment(
        grains(0, 128)[0], settings("links.by=tone", f"links.classes={count}")
    ).classes
    assert np.array_equal(np.unique(classes), np.arange(count) + 1)


@pytest.mark.parametrize("least", [2, 30, 200])
def test_min_area_bounds_the_regions_and_leaves_the_phases(least):
    image, truth = grains(1)
    result = segment(image, settings(f"links.min_area={least}"))
    assert np.bincount(result.labels.ravel())[1:].min() >= least
    pieces = label(truth, connectivity=1)
    assert_right(result.classes, truth * (np.bincount(pieces.ravel())[pieces] > 1.5 * least))
