"""Regions are exactly the connected pieces of the class map, however the classes were found."""

import numpy as np
import pytest
from skimage.measure import label

from benchmarks.painting import strokes
from gabor_legion import segment
from tests.scenes import grains, materials, settings

PATHS = {
    "texture": lambda mask, changes: segment(materials(0)[0], settings(*changes), mask=mask),
    "tone": lambda mask, changes: segment(grains(0)[0], settings(*changes), mask=mask),
    "marks": lambda mask, changes: segment(
        grains(0)[0], settings(*changes), mask=mask, marks=strokes(grains(0)[1])
    ),
}


def assert_same_pieces(labels, pieces):
    assert len(np.unique(np.c_[labels.ravel(), pieces.ravel()], axis=0)) == len(np.unique(pieces))
    assert labels.max() == pieces.max()


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("neighbours", [4, 8])
def test_each_piece_of_a_class_is_one_group_of_oscillators(path, neighbours):
    result = PATHS[path](None, [f"legion.neighbours={neighbours}"])
    assert_same_pieces(result.labels, label(result.classes, connectivity=neighbours // 4))
    assert result.firing.count == result.labels.max()


@pytest.mark.parametrize("path", PATHS)
def test_no_region_jumps_a_masked_line(path):
    mask = np.ones((256, 256), bool)
    mask[101], mask[:, 130:136] = False, False
    result = PATHS[path](mask, [])
    assert np.array_equal(result.labels > 0, mask)
    assert_same_pieces(result.labels, label(result.classes, connectivity=1))
