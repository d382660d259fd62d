import numpy as np
import pytest

from gabor_legion import GaborBank
from gabor_legion.arrays.grids import pool
from gabor_legion.gabor.pooled import sampled_magnitudes, spectrum_of


@pytest.mark.parametrize("frequency", [0.28, 0.14, 0.05])
def test_samples_follow_the_full_responses(frequency):
    plane = np.random.default_rng(0).normal(size=(256, 256)).astype(np.float32)
    bank, inner = GaborBank([frequency], [30]), np.s_[12:-12, 12:-12]
    samples = sampled_magnitudes(spectrum_of(plane), bank.filters[0], 4)
    quick, full = pool(samples, len(samples) // 64), pool(np.abs(bank.apply(plane)[0]), 4)
    assert np.abs(quick - full)[inner].mean() < 0.08 * full.mean()


@pytest.mark.parametrize("shape", [(12, 20), (9, 15), (1, 2), (3, 1)])
def test_the_spectrum_is_numpys(shape):
    plane = np.random.default_rng(1).normal(size=shape).astype(np.float32)
    assert np.allclose(spectrum_of(plane), np.fft.fft2(plane, norm="forward"), atol=1e-6)
