import numpy as np
import pytest
from scipy import ndimage

from gabor_legion import GaborBank
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.measure.summary import summarise

NOISE = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(256, 256)), 1)
TEXTURE = 0.5 + 0.4 * NOISE / np.abs(NOISE).max()


def summary(pixels, mask=None):
    return summarise(ArraySource(pixels, mask))


def test_contrast_is_what_the_filters_give_by_convolution():
    responses = GaborBank([1 / 3, 1 / 6, 1 / 12, 1 / 24], 6).apply(TEXTURE)
    convolved = np.sqrt(np.mean(np.abs(responses) ** 2, axis=(1, 2)).sum())
    assert summary(TEXTURE)["contrast"] == pytest.approx(convolved, rel=0.05)


@pytest.mark.parametrize("wavelength", [6, 12])
def test_a_grating_has_its_wavelength_and_one_direction(wavelength):
    y, x = np.mgrid[:200, :300]
    found = summary(np.cos(2 * np.pi * (0.6 * x + 0.8 * y) / wavelength))
    assert found["wavelength_px"] == pytest.approx(wavelength, rel=0.15)
    assert found["anisotropy"] > 0.85 > 0.25 > summary(TEXTURE)["anisotropy"]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32])
def test_integers_count_as_fractions_of_their_range(dtype):
    stored = (TEXTURE * np.iinfo(dtype).max).round().astype(dtype)
    assert summary(stored) == pytest.approx(summary(TEXTURE), rel=0.01)


def test_hot_pixels_and_holes_change_little():
    spoilt = TEXTURE.copy()
    spoilt[5::60, 7::60], spoilt[100:140, 90:150], spoilt[:, :3] = 1e6, np.nan, -9999
    assert summary(spoilt, spoilt != -9999) == pytest.approx(summary(TEXTURE), rel=0.1)


def test_a_flat_image_has_a_colour_and_no_contrast():
    flat = {"contrast": 0, "white_level": 1}
    orange = np.full((3, 500, 3), (255, 102, 51), np.uint8)
    assert summary(orange) == flat | {"brightness": 0.5333, "saturation": 0.8}
    assert summary(np.full((1, 1), np.nan)) == flat | {"brightness": 0, "saturation": 0}


def test_many_bands_count_as_fractions_of_their_type_too():
    grey = np.random.default_rng(0).integers(0, 4096, (64, 64), np.uint16)
    assert summarise(ArraySource(np.dstack([grey] * 4))) == summarise(ArraySource(grey))
