from functools import partial

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from gabor_legion.arrays.windows import windows
from gabor_legion.classes import small_regions
from gabor_legion.classes.small_regions import remove_small_regions


def speckled(seed):
    noise = np.random.default_rng(seed).random((4, 50, 61))
    return 1 + ndimage.gaussian_filter(noise, 1, axes=(1, 2)).argmax(axis=0).astype(np.uint8)


def areas(classes, neighbours):
    """That of each pixel's region."""
    pieces = label(classes, connectivity=neighbours // 4)
    return np.bincount(pieces.ravel())[pieces]


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("seed", range(5))
def test_no_small_region_is_left_and_large_ones_keep_their_pixels(seed, neighbours):
    before, after = speckled(seed), speckled(seed)
    remove_small_regions(after, 15, neighbours)
    large = areas(before, neighbours) >= 15
    assert areas(after, neighbours).min() >= 15
    assert np.array_equal(after[large], before[large])


def test_a_small_region_joins_its_largest_neighbour_and_an_island_stays():
    classes = np.repeat(np.uint8([1, 2, 3, 0, 4, 0]), [6, 1, 9, 2, 1, 1])[None].repeat(3, axis=0)
    expected = np.where(classes == 2, 3, classes)
    remove_small_regions(classes, 10, 4)
    assert np.array_equal(classes, expected)


def test_windows_give_the_result_of_one_piece(monkeypatch):
    whole, parted = speckled(0), speckled(0)
    remove_small_regions(whole, 15, 4)
    monkeypatch.setattr(small_regions, "windows", partial(windows, size=16))
    remove_small_regions(parted, 15, 4)
    assert np.array_equal(parted, whole)
