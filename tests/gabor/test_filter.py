import cv2
import numpy as np
import pytest
from skimage.filters import gabor_kernel

from gabor_legion.gabor import GaborFilter


def random_filter(seed):
    rng = np.random.default_rng(seed)
    frequency = rng.uniform(0.04, 0.35)
    sigmas = rng.uniform(0.5, 1.2, 2) / frequency
    return GaborFilter(frequency, rng.uniform(-180, 180), *sigmas, rng.uniform(-180, 180))


@pytest.fixture(params=range(8))
def gabor(request):
    return random_filter(request.param)


def transfer(gabor, fy, fx):
    """The kernel's Fourier transform at one frequency, by its definition."""
    down, right = np.ogrid[(slice(-gabor.radius, gabor.radius + 1),) * 2]
    return np.sum(gabor.kernel() * np.exp(-2j * np.pi * (fy * down + fx * right)))


def test_the_plain_function_is_scikit_images(gabor):
    # Its angle turns clockwise as displayed, and its support is smaller.
    theirs = gabor_kernel(
        gabor.frequency,
        -np.radians(gabor.angle),
        sigma_x=gabor.sigma_x,
        sigma_y=gabor.sigma_y,
        offset=np.radians(gabor.phase),
    )
    middle = tuple(slice(gabor.radius - n // 2, gabor.radius + n // 2 + 1) for n in theirs.shape)
    ours = gabor.envelope() * gabor.carrier()
    np.testing.assert_allclose(ours[middle], theirs, rtol=1e-3)


def test_the_real_part_is_opencvs(gabor):
    # It stores the kernel flipped, ready for correlation.
    theirs = cv2.getGaborKernel(
        (2 * gabor.radius + 1,) * 2,
        gabor.sigma_x,
        -np.radians(gabor.angle),
        gabor.wavelength,
        gabor.sigma_x / gabor.sigma_y,
        np.radians(gabor.phase),
    )[::-1, ::-1]
    ours = gabor.envelope() * gabor.carrier().real / gabor.envelope().max()
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_a_kernel_is_blind_to_flat_grey_and_fades_at_its_edge(gabor):
    kernel = gabor.kernel()
    assert abs(kernel.sum()) < 1e-6
    assert max(abs(kernel[0]).max(), abs(kernel[:, 0]).max()) < 0.003 * abs(kernel).max()


def test_the_gain_is_the_kernels_fourier_transform(gabor):
    frequencies = gabor.centre + np.random.default_rng(0).normal(0, gabor.frequency / 3, (20, 2))
    measured = [transfer(gabor, *each) for each in frequencies]
    expected = gabor.gain(*frequencies.T) * np.exp(1j * np.radians(gabor.phase))
    np.testing.assert_allclose(measured, expected, atol=2e-3)


def test_the_gain_is_one_at_the_centre_and_half_at_the_stated_bandwidths(gabor):
    fy, fx = gabor.centre
    ratio, slope = 2**gabor.bandwidth, np.tan(np.radians(gabor.angular_bandwidth / 2))
    low, high = 2 / (1 + ratio), 2 * ratio / (1 + ratio)
    assert abs(transfer(gabor, fy, fx)) == pytest.approx(1, abs=2e-3)
    for edge in (low * fy, low * fx), (high * fy, high * fx), (fy + slope * fx, fx - slope * fy):
        assert abs(transfer(gabor, *edge)) == pytest.approx(0.5, abs=5e-3)
