import numpy as np
from scipy import ndimage

from gabor_legion.arrays.descent import plateaus


def test_one_step_goes_to_the_lowest_neighbour():
    gradient = np.random.default_rng(0).random((9, 14), np.float32)
    lowest = plateaus(gradient, np.zeros_like(gradient), doublings=0)
    assert np.array_equal(
        gradient.take(lowest), ndimage.minimum_filter(gradient, 3, mode="nearest")
    )


def test_a_blurred_edge_becomes_sharp_again_in_its_place():
    step = np.float32(np.indices((5, 40))[1] >= 17)
    ramp = ndimage.gaussian_filter(step, 1.5)
    sharp = ramp.take(plateaus(np.abs(np.gradient(ramp, axis=1)), ramp, doublings=3))
    assert np.abs(sharp - step).max() < 0.01
