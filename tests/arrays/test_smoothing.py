import numpy as np
import pytest

from gabor_legion.arrays.smoothing import Edges, smooth_within_edges, transposed

SHAPES = [(1, 1), (1, 9), (9, 1), (8, 16), (21, 13)]


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def kernels(losses):
    """For each column, the weights between its pixels: exp(-the sum of the losses between them)."""
    way = np.cumsum(losses, axis=0, dtype=float) - losses
    return np.exp(-np.abs(way[:, None] - way))


@pytest.mark.parametrize("shape", SHAPES)
def test_edges_are_the_squared_steps_of_all_planes(shape):
    planes = noise(3, *shape)
    for axis, found in enumerate(Edges.of(planes), 1):
        steps = np.diff(planes, axis=axis, append=planes.take([-1], axis))
        assert found == pytest.approx(np.square(steps).sum(axis=0), abs=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_recursion_equals_the_weighted_means_written_out(shape):
    plane, edges = noise(*shape), Edges.of(noise(2, *shape))
    down, right = kernels(1 / 5 + 2 * edges.down), kernels(1 / 5 + 2 * edges.right.T)

    def along_columns(values):
        return np.einsum("ijx,jx->ix", down, values)

    def along_rows(values):
        return np.einsum("ijy,yj->yi", right, values)

    ones = np.ones(shape)
    half = along_rows(along_columns(plane)) / along_rows(along_columns(ones))
    expected = along_columns(along_rows(half)) / along_columns(along_rows(ones))
    assert smooth_within_edges([plane], edges, 5, 2)[0] == pytest.approx(expected, abs=1e-5)


def test_noise_goes_and_a_step_stays():
    step = np.float32(np.indices((40, 40))[1] >= 17)
    [smooth] = smooth_within_edges([step + noise(40, 40) - 0.5], Edges.of([step]), 10, 50)
    assert np.abs(smooth - step).max() < 0.05


@pytest.mark.parametrize("shape", SHAPES)
def test_transposing_matches_numpy(shape):
    assert np.array_equal(transposed(noise(*shape)), noise(*shape).T)
