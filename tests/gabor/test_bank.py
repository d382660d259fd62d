import cv2
import numpy as np
import pytest
from scipy.signal import fftconvolve
from skimage.filters import gabor

from gabor_legion import GaborBank
from gabor_legion.errors import ConfigError, InputError
from gabor_legion.gabor.strongest import keep_strongest

BANK = GaborBank([0.1, 0.25], 4)
NOISE = np.random.default_rng(0).normal(size=(70, 90))


def assert_close(ours, theirs, share=1e-3):
    np.testing.assert_allclose(ours, theirs, atol=share * np.abs(theirs).max(), rtol=0)


def test_one_octave_gives_the_textbook_sigma_and_neighbours_meet_at_half_height():
    for each in GaborBank([0.05, 0.2], 6).filters:
        assert each.sigma_x * each.frequency == pytest.approx(0.562, abs=5e-4)
        assert (each.bandwidth, each.angular_bandwidth) == pytest.approx((1, 30))


@pytest.mark.parametrize(
    ("given", "sigmas"),
    [
        ({"sigma_x": 3, "sigma_y": 5}, (3, 5)),
        ({"sigma_x": 3, "aspect": 0.5}, (3, 6)),
        ({"bandwidth": 2, "aspect": 1}, (3.123, 3.123)),
    ],
)
def test_widths_can_be_given_in_each_form(given, sigmas):
    [only] = GaborBank(np.array([0.1]), [30], **given).filters
    assert (only.sigma_x, only.sigma_y) == pytest.approx(sigmas, abs=1e-3)


@pytest.mark.parametrize(
    ("index", "along"), [(0, (0, 1)), (1, (-1, 1)), (2, (1, 0)), (3, (1, 1))], ids=str
)
def test_angles_turn_anticlockwise_from_vertical_stripes(index, along):
    position = np.tensordot(along / np.hypot(*along), np.indices((90, 90)), 1)
    magnitudes = abs(BANK.apply(100 + 8 * np.cos(2 * np.pi * position / 4)))[:, 45, 45]
    assert magnitudes.argmax() == 4 + index
    assert magnitudes.max() == pytest.approx(8 / 2, rel=2e-3)


@pytest.mark.parametrize("seed", range(12))
def test_any_bank_on_any_shape_is_a_convolution_with_mirrored_edges(seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 1), (1, 77), (300, 2)][seed] if seed < 3 else rng.integers(3, 330, 2)
    bank = GaborBank(
        rng.uniform(0.03, 0.5, 2),
        rng.uniform(-360, 360, 3),
        bandwidth=rng.uniform(0.6, 3),
        aspect=rng.uniform(0.5, 2),
        phase=rng.uniform(0, 360),
    )
    image = rng.normal(size=shape)
    expected = [
        fftconvolve(np.pad(image, len(kernel) // 2, "symmetric"), kernel, "valid")
        for kernel in bank.kernels()
    ]
    responses = bank.apply(image)
    assert (responses.shape, responses.dtype) == ((6, *shape), np.complex64)
    np.testing.assert_allclose(responses, expected, atol=5e-4)


def test_responses_are_opencvs():
    for response, kernel in zip(BANK.apply(NOISE), BANK.kernels(), strict=True):
        for part in np.real, np.imag:
            flipped = part(kernel)[::-1, ::-1].copy()
            theirs = cv2.filter2D(NOISE, -1, flipped, borderType=cv2.BORDER_REFLECT)
            assert_close(part(response), theirs)


def test_responses_are_scikit_images():
    real, imaginary = gabor(NOISE, 0.2, -np.pi / 6, bandwidth=0.8, n_stds=5)
    [response] = GaborBank([0.2], [30], bandwidth=0.8, aspect=1).apply(NOISE)
    assert_close(response, real + 1j * imaginary, 3e-3)


def test_threads_offset_type_and_layout_change_nothing():
    image = (128 + 20 * NOISE).astype(np.uint8)
    expected = BANK.apply(image, workers=1)
    np.testing.assert_array_equal(BANK.apply(image, workers=3), expected)
    bands = np.dstack([image - 9.0, image + 9.0])
    for same in image + 1e9, image.astype(">i4"), np.asfortranarray(image), bands:
        assert_close(BANK.apply(same), expected, 1e-5)


def test_a_gap_is_nan_and_has_no_edge():
    halves = np.repeat([[10.0] * 100 + [500.0] * 100], 60, axis=0)
    gap = np.zeros(halves.shape, bool)
    gap[20:40, 30:50] = True
    for responses in (
        BANK.apply(np.where(gap, np.nan, halves)),
        BANK.apply(np.where(gap, np.inf, halves)),
        BANK.apply(np.ma.array(halves * ~gap, mask=gap)),
        BANK.apply(halves * ~gap, mask=~gap),
    ):
        np.testing.assert_array_equal(np.isnan(responses), [gap] * len(BANK))
        assert np.nanmax(abs(responses[:, :, :70])) < 0.1
    assert np.isnan(BANK.apply(np.full((5, 5), np.nan))).all()


@pytest.mark.parametrize("array", [np.ones(5), np.ones((0, 5)), np.ones((5, 5), complex)])
def test_what_is_not_an_image_is_refused(array):
    with pytest.raises(InputError, match="Give real numbers shaped"):
        BANK.apply(array)


def test_filters_past_the_limits_are_refused():
    with pytest.raises(ConfigError, match="write 1/8"):
        GaborBank([8], 4)
    with pytest.raises(ConfigError, match="above the limit of 500"):
        GaborBank([0.002], 36)
    with pytest.raises(ConfigError, match="1080 filters, above the limit of 1024"):
        GaborBank(np.linspace(0.1, 0.4, 30), 36)


def test_a_texton_keeps_its_strongest_entries_in_their_own_channels():
    responses = np.array([[1j, 4], [-3, 0.5], [2, -2j]])
    np.testing.assert_array_equal(keep_strongest(responses, 2), [[0, 4], [-3, 0], [2, -2j]])
    np.testing.assert_array_equal(keep_strongest(responses, None), responses)
