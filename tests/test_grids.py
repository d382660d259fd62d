import numpy as np
import pytest
from scipy import ndimage

from gabor_legion.arrays.grids import blur, enlarge, pool, within_reach


@pytest.mark.parametrize(("shape", "sigma"), [((40, 31), 2), ((1, 9), 0.8), ((5, 3), 6)])
def test_blur_matches_scipy(shape, sigma):
    plane = np.random.default_rng(0).random(shape, np.float32)
    expected = ndimage.gaussian_filter(plane, sigma, mode="nearest", truncate=2.5)
    assert blur(plane, sigma) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("reach", range(1, 8))
def test_within_reach_is_a_dilation(reach):
    marks = np.random.default_rng(reach).random((50, 60)) < 0.005
    expected = ndimage.maximum_filter(marks, 2 * reach + 1)
    assert np.array_equal(within_reach(marks.astype(np.float32), reach), expected)


def test_pooling_undoes_enlarging():
    plane = np.random.default_rng(0).random((4, 5), np.float32)
    assert pool(enlarge(plane, 3), 3) == pytest.approx(plane)
