import io

import numpy as np
import pytest
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.measure import label

from gabor_legion.report.palette import colours
from tests.label_maps import blobs, preview_of

LABELS = blobs(0)
PIXELS = np.random.default_rng(0).integers(0, 256, LABELS.shape, np.uint8)


def drawn(*arguments, **options):
    return np.asarray(Image.open(io.BytesIO(preview_of(*arguments, **options).png()))).astype(int)


def test_regions_are_tinted_by_class_and_parted_by_a_white_line():
    picture = drawn(np.repeat([[1] * 4 + [2] * 4], 3, axis=0), np.full((3, 8), 7))
    np.testing.assert_allclose(picture[1, [0, 7]], 0.62 * 127 + 0.38 * colours(2)[1:], atol=1.5)
    assert (picture == 255).all(axis=(0, 2)).tolist() == [False] * 3 + [True] + [False] * 4


def test_a_class_keeps_its_hue_on_any_colour():
    pixels = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    picture = drawn(np.ones((20, 20), int), pixels)
    assert np.ptp(np.diff(picture), axis=(0, 1)).max() <= 2


def test_a_wide_line_is_centred_on_its_border_and_no_data_has_no_rim():
    labels = np.repeat([0, 1, 2, 0], 750)[None]
    white = (drawn(labels, np.full(labels.shape, 7)) == 255).all(axis=2)
    assert np.flatnonzero(white).tolist() == [1498, 1499, 1500, 1501]


@pytest.mark.parametrize(
    "stored",
    [PIXELS.astype(np.uint16) * 16, PIXELS * 1e-9 - 5e-8, PIXELS + 1e9, np.dstack([PIXELS] * 5)],
)
def test_range_type_and_bands_do_not_matter(stored):
    assert np.abs(drawn(LABELS, stored) - drawn(LABELS, PIXELS)).max() <= 1


def test_no_data_is_black_and_a_hot_pixel_does_not_darken_the_rest():
    pixels = np.where(LABELS == 0, np.nan, PIXELS)
    pixels[tuple(np.argwhere(LABELS)[0])] = 1e30
    picture = drawn(LABELS, pixels)
    assert not picture[LABELS == 0].any()
    assert np.abs(picture - drawn(LABELS, PIXELS))[LABELS > 0].mean() < 1


def test_specks_on_a_flat_ground_are_shown():
    pixels = np.zeros((64, 64))
    pixels[9, 9] = 3
    picture = drawn(np.ones((64, 64), int), pixels)
    assert (picture[9, 9] > picture[0, 0] + 50).all()


@pytest.mark.parametrize(("largest", "size"), [(100, (60, 80)), (30, (20, 27))])
def test_tiles_give_the_same_picture_within_the_largest_side(largest, size):
    whole = drawn(LABELS, PIXELS, side=largest)
    assert whole.shape[:2] == size
    np.testing.assert_array_equal(drawn(LABELS, PIXELS, tile=17, side=largest), whole)


def test_parts_three_pixels_wide_are_not_covered_by_lines_but_wide_ones_keep_theirs():
    rows, columns = np.mgrid[:120, :240]
    specks = (rows // 3 + columns // 3) % 2 + 1
    labels = label(np.where(columns < 120, specks, 3 + (rows >= 60)), connectivity=1)
    white = (drawn(labels, np.full(labels.shape, 7)) == 255).all(axis=2)
    np.testing.assert_array_equal(white, (rows == 59) & (columns >= 120))


def test_radar_power_is_shown_in_decibels():
    decibels = np.tile(np.repeat([-25, -15, -5, 5], 32), (64, 1))
    power = 10 ** (decibels / 10) * np.random.default_rng(0).gamma(4, 1 / 4, decibels.shape)
    picture = np.asarray(preview_of(np.ones(power.shape, int), power).picture)
    steps = np.diff(picture.reshape(64, 4, 32).mean(axis=(0, 2)))
    assert steps.min() > 50
    np.testing.assert_allclose(steps, steps.mean(), rtol=0.1)


def test_the_tints_of_sixty_four_classes_can_be_told_apart():
    tints = rgb2lab((colours(64)[1:] + 128.0) / 2 / 255)
    first, second = np.triu_indices(64, 1)
    assert deltaE_ciede2000(tints[first], tints[second]).min() > 7
