import numpy as np
import pytest

from gabor_legion.gabor.strips import LANES, plan, transform, zeros


@pytest.mark.parametrize("length", [32, 64, 128, 2048])
def test_a_strip_transforms_as_numpy_does(length):
    parts = np.random.default_rng(length).standard_normal((length, 2, LANES), np.float32)
    done = transform(parts.ravel(), plan(length), zeros(2, length))
    real, imaginary = done.reshape(parts.shape)[plan(length).order].swapaxes(0, 1)
    expected = np.fft.fft(parts[:, 0] + 1j * parts[:, 1], axis=0)
    np.testing.assert_allclose(real + 1j * imaginary, expected, atol=1e-5 * length**0.5)
