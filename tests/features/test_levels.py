"""Levels never decide: extreme values, radar power, a telling band, and empty fields."""

import io

import numpy as np
import pytest
from PIL import Image

from benchmarks.mosaics import Mosaic
from benchmarks.phases import imaged
from gabor_legion import segment
from gabor_legion.measure.score import score
from tests.scenes import assert_right, grains, materials, painted

SIDE = 256
EXTREMES = {
    "hot pixels": (np.random.default_rng(0).random((SIDE, SIDE)) < 0.003, 65535),
    "a saturated spot": (np.s_[150:175, 30:55], 65535),
    "a fill column": (np.s_[:, :4], -32768),
    "a white bar": (np.s_[236:243, 160:240], 65535),
}


@pytest.mark.parametrize("scene", [materials, grains])
@pytest.mark.parametrize("kind", EXTREMES)
def test_extreme_values_leave_the_rest_right(scene, kind):
    (image, truth), (where, value) = scene(2), EXTREMES[kind]
    image = image * np.float32(8)
    image[where], truth[where] = value, 0
    marks = score(segment(image).classes, truth, ignore=0)
    assert marks.co >= 97


@pytest.mark.parametrize("looks", [4, 8])
def test_radar_power_keeps_water_apart_from_fields(looks):
    truth = Mosaic(320, 4, seed=1).labels
    speckle = np.random.default_rng(0).gamma(looks, 1 / looks, truth.shape)
    power = np.array([0.003, 0.03, 0.12, 1.5])[truth - 1] * speckle
    assert_right(segment(power.astype(np.float32)).classes, truth)


@pytest.mark.parametrize(("bands", "telling"), [(4, 3), (7, 1)])
def test_one_band_alone_tells_two_textured_covers_apart(bands, telling):
    truth = materials(3)[1]
    spectra = np.ones((4, bands))
    spectra[2, telling] = 1.8
    grey = painted((truth == 3).astype(int), "sand", "lamellae")
    noise = np.random.default_rng(0).normal(0, 2, (SIDE, SIDE, bands))
    assert_right(segment(grey[..., None] * spectra[truth] + noise).classes, truth)


def test_one_band_alone_tells_two_flat_covers_apart():
    truth = grains(3)[1]
    levels = [[90, 90, 170], [110, 110, 60], [70, 70, 130], [60, 190, 120]]
    image = np.dstack([imaged(truth, band, seed) for seed, band in enumerate(levels)])
    assert_right(segment(image).classes, truth)


def dark_frame():
    return np.random.default_rng(0).poisson(6, (SIDE, SIDE)).astype(np.uint16) + 100


def bare_glass():
    vignette = 1 - 0.25 * np.square(np.indices((SIDE, SIDE)) / SIDE - 0.5).sum(axis=0)
    noise = np.random.default_rng(0).normal(0, 1.5, (SIDE, SIDE, 3))
    return (vignette[..., None] * [233, 231, 227] + noise).round().astype(np.uint8)


def bare_glass_as_jpeg():
    saved = io.BytesIO()
    Image.fromarray(bare_glass()).save(saved, "jpeg", quality=85)
    return np.asarray(Image.open(saved))


@pytest.mark.parametrize("field", [dark_frame, bare_glass, bare_glass_as_jpeg])
def test_an_empty_field_is_one_region(field):
    assert segment(field()).labels.max() == 1
