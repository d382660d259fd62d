import numpy as np
import pytest
from scipy import ndimage

from gabor_legion.arrays.grids import (
    add_doubled,
    blur,
    doubled,
    enlarge,
    interleave,
    interpolate,
    local_range,
    pool,
)

SHAPES = [(1, 1), (1, 9), (7, 2), (23, 18)]


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize(("shape", "sigma"), [((40, 31), 2), ((1, 9), 0.8), ((5, 3), 6)])
def test_blur_matches_scipy(shape, sigma):
    plane = np.random.default_rng(0).random(shape, np.float32)
    expected = ndimage.gaussian_filter(plane, sigma, mode="nearest", truncate=2.5)
    assert blur(plane, sigma) == pytest.approx(expected, abs=1e-5)


def test_pooling_undoes_enlarging():
    plane = np.random.default_rng(0).random((4, 5), np.float32)
    assert pool(enlarge(plane, 3), 3) == pytest.approx(plane)


@pytest.mark.parametrize("shape", SHAPES)
def test_doubling_is_scipys_linear_zoom(shape):
    expected = ndimage.zoom(noise(*shape), 2, order=1, mode="nearest", grid_mode=True)
    assert doubled(noise(*shape)) == pytest.approx(expected, abs=1e-6)


def test_doubled_planes_are_added_to_a_strip():
    coarse, strip = noise(2, 6, 5), np.ones((2, 4, 10), np.float32)
    add_doubled(coarse, strip, 3)
    assert strip == pytest.approx(1 + np.array([doubled(plane)[3:7] for plane in coarse]))


@pytest.mark.parametrize("shape", SHAPES)
def test_interpolation_matches_scipy_inside_and_beyond_the_planes(shape):
    planes, places = noise(3, *shape), np.random.default_rng(1).uniform(-2, 25, (2, 200))
    expected = [ndimage.map_coordinates(p, places, order=1, mode="nearest") for p in planes]
    assert pytest.approx(np.array(expected), abs=1e-6) == interpolate(planes, *places).T


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("reach", [0, 1, 7])
def test_the_local_range_is_scipys_minimum_and_maximum(shape, reach):
    low, high = noise(2, *shape)
    least, most = local_range(low, high, reach)
    assert np.array_equal(least, ndimage.minimum_filter(low, 2 * reach + 1, mode="nearest"))
    assert np.array_equal(most, ndimage.maximum_filter(high, 2 * reach + 1, mode="nearest"))


def test_interleaving_stacks_planes_on_the_last_axis():
    assert np.array_equal(interleave(list(noise(3, 4, 5))), np.dstack(noise(3, 4, 5)))
