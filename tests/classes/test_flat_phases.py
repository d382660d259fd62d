"""Flat phases are classes, alone and beside textures, with no class of rims."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from benchmarks.phases import imaged, micrograph, relief
from gabor_legion import segment
from gabor_legion.measure.score import score
from tests.scenes import assert_right, discs, grains, materials, painted, settings, veins


@pytest.mark.parametrize("scene", [grains, lambda seed: micrograph(256, seed)], ids=["3", "4"])
@pytest.mark.parametrize("seed", range(3))
def test_flat_phases_are_found_with_their_borders_on_the_edges(scene, seed):
    image, truth = scene(seed)
    result = segment(image)
    assert result.by == "tone"
    assert_right(result.classes, truth)
    assert score(result.classes, truth).border_error < 1


def test_wide_soft_edges_make_no_class_of_rims():
    truth = 1 + discs(256, 64, 20)
    noise = np.random.default_rng(0).normal(0, 3, truth.shape)
    assert_right(segment(ndimage.gaussian_filter(80.0 * truth, 2) + noise).classes, truth)


@pytest.mark.parametrize("level", [5, 250], ids=["black", "white"])
@pytest.mark.parametrize("names", [["grass"], ["cells"], ["gravel", "lamellae"]], ids="+".join)
def test_pores_are_a_class_beside_the_textures(names, level):
    truth = 1 + np.indices((384, 384))[1] * len(names) // 384
    pores = relief(384, 11, seed=1) > 1.4
    noise = np.random.default_rng(0).normal(0, 1.5, truth.shape)
    result = segment(np.where(pores, level + noise, painted(truth - 1, *names)))
    assert_right(result.classes, np.where(pores, len(names) + 1, truth))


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


def test_a_count_splits_one_texture_into_its_walls_and_cells():
    truth = 1 + (np.abs(relief(256, 4, seed=0)) < 0.45)
    result = segment(imaged(truth, [70, 180]), settings("links.classes=2"))
    assert result.by == "tone"
    assert_right(result.classes, truth, co=95)


def test_by_settles_an_image_that_has_two_sound_readings():
    halves = np.indices((256, 256))[1] // 128
    stripes = 1 + np.choose(halves, np.indices((256, 256))) // 5 % 2
    image = imaged(stripes, [70, 180])
    for by, truth in ("tone", stripes), ("texture", halves + 1):
        result = segment(image, settings(f"links.by={by}"))
        assert result.by == by
        assert_right(result.classes, truth)


def test_by_tone_finds_veins_3_pixels_wide():
    image, truth = veins(3)
    assert_right(segment(image, settings("links.by=tone")).classes, truth)


def test_by_tone_finds_each_speck_3_pixels_wide():
    specks = (np.indices((192, 192)) % 16 // 3 == 2).all(axis=0)
    result = segment(imaged(1 + specks, [80, 200]), settings("links.by=tone"))
    assert result.labels.max() == 1 + 12**2
    assert np.all(result.classes[7::16, 7::16] == 2)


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
