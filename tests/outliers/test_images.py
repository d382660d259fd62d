import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, uniform_filter1d

from benchmarks.mosaics import Mosaic
from benchmarks.textures import PROCEDURAL
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.measure.summary import summarise
from gabor_legion.outliers.images import blank_frames, find_odd

NOISE = np.random.default_rng(0).normal(size=(128, 128))


def odd_among(images):
    return find_odd([summarise(ArraySource(image, None)) for image in images])[1]


@pytest.fixture(scope="module")
def mosaics():
    return [Mosaic(128, 2 + i % 3, seed=i, textures=PROCEDURAL[:6]).image for i in range(30)]


@pytest.mark.parametrize("sigma", [2, 4])
@pytest.mark.parametrize("scale", [1, 1e-3, 4000])
def test_a_blank_and_a_blurred_frame_rank_first_in_any_range(mosaics, sigma, scale):
    images = [*mosaics, gaussian_filter(mosaics[0], sigma), np.full((128, 128), 90)]
    blank, blurred, *_ = odd_among([image * float(scale) for image in images])
    assert (blank.index, blank.reason, blurred.index) == (31, "blank", 30)
    assert "blurred" in blurred.reason


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: 0.02 + 0.002 * NOISE, "blank"),
        (lambda image: image / 10, "dark"),
        (lambda image: 0.5 + (image - 0.5) / 3, "faint"),
        (lambda image: image + 0.45, "brighter"),
        (lambda image: uniform_filter1d(image, 5), "streaky"),
        (lambda image: image[..., None] * [1.3, 1, 0.7], "more colour"),
        (lambda image: image[:32, :32].repeat(4, 0).repeat(4, 1), "coarser"),
    ],
)
def test_one_spoilt_frame_among_like_ones_is_alone_and_explained(spoil, reason):
    noise = np.random.default_rng(1).normal(0.5, 0.3, (10, 128, 128))
    first, *rest = gaussian_filter(noise, (0, 0.8, 0.8))
    (odd,) = odd_among([spoil(first), *rest])
    assert odd.index == 0
    assert reason in odd.reason


def test_no_images_and_only_blank_ones():
    assert odd_among([]) == odd_among([np.zeros((8, 8))] * 7) == []


def test_a_frame_in_a_far_larger_range_hides_no_other():
    contrasts = [0.004] * 10 + [0.0005, 9000]
    odd = find_odd([{"contrast": each, "brightness": 0.5} for each in contrasts])[1]
    assert [image.index for image in odd] == [11, 10]


@pytest.mark.parametrize("first", range(3))
def test_the_type_of_a_file_does_not_make_it_odd(mosaics, first):
    images = [*mosaics[:14], gaussian_filter(mosaics[0], 3), mosaics[1] // 12]
    stores = [
        lambda image: image,
        lambda image: np.uint16(image) * 16,
        lambda image: np.float32(image),
        lambda image: np.uint16(image) * 257,
        lambda image: image / 255,
    ]
    expected = odd_among(images)
    mixed = [stores[(first + i) % 5](image) for i, image in enumerate(images[:-1])]
    found = odd_among([*mixed, images[-1]])
    assert {14, 15} <= {image.index for image in expected}
    assert {each.index for each in found} == {each.index for each in expected}


def test_floats_in_units_of_their_own_are_scaled_but_noise_is_not(mosaics):
    assert odd_among([*mosaics[:9], mosaics[9] * 1e7]) == odd_among(mosaics[:10])
    shutter_closed = np.uint16(100 + 5 * NOISE)
    images = [shutter_closed, *(np.uint16(image) * 257 for image in mosaics)]
    assert blank_frames([summarise(ArraySource(image)) for image in images]) == {0}


def test_a_flat_frame_is_blank_even_among_few(mosaics):
    images = mosaics[0], np.full((9, 9), 7, np.uint8)
    assert blank_frames([summarise(ArraySource(image)) for image in images]) == {1}
