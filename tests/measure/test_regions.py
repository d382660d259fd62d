import msgspec
import numpy as np
import pytest
from skimage.measure import regionprops

from gabor_legion.measure.regions import Measurements
from tests.label_maps import blobs, measure, regions_of


def test_area_centroid_and_box_agree_with_scikit_image():
    labels = blobs(0)
    table = measure(labels).regions
    expected = regionprops(labels)
    assert table["label"] == [region.label for region in expected]
    assert table["area"] == [region.area for region in expected]
    centres = np.array([table["centroid_y"], table["centroid_x"]]).T
    np.testing.assert_allclose(centres - 0.5, [region.centroid for region in expected])
    y, x, height, width = (np.array(table[f"box_{k}"]) for k in ("y", "x", "height", "width"))
    np.testing.assert_equal(np.c_[y, x, y + height, x + width], [r.bbox for r in expected])


@pytest.mark.parametrize("tile", [1, 2, 7, 32])
def test_tiles_give_exactly_the_result_of_one_piece(tile):
    labels = blobs(tile, (37, 45))
    assert measure(labels, tile) == measure(labels)


@pytest.mark.parametrize("radius", [10, 40])
def test_perimeter_of_a_disc(radius):
    y, x = np.mgrid[:100, :100]
    disc = (np.hypot(y - 50.3, x - 49.6) < radius).astype(np.int32)
    assert measure(disc).regions["perimeter"] == [pytest.approx(2 * np.pi * radius, rel=0.01)]


@pytest.mark.parametrize("degrees", [0, 10, 22, 30, 45])
def test_perimeter_of_a_square_at_any_angle(degrees):
    y, x = np.mgrid[:240, :240] - 119.7
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
    square = (np.maximum(abs(turned.real), abs(turned.imag)) < 80).astype(np.int32)
    assert measure(square).regions["perimeter"] == [pytest.approx(640, rel=0.02)]


def test_the_frame_is_measured_exactly():
    whole = measure(np.ones((30, 50), np.int32), pixel_size=(2.0, 0.5), unit="µm")
    assert whole.regions["perimeter"] == [2 * (100 + 15)]
    assert (whole.regions["area"], whole.unit) == ([1500], "µm")


def test_pixels_that_are_not_square():
    y, x = np.mgrid[:200, :100]
    disc = (np.hypot(y - 99.6, 2 * (x - 49.7)) < 80).astype(np.int32)
    table = measure(disc, pixel_size=(2.0, 1.0), unit="nm").regions
    assert table["perimeter"] == [pytest.approx(160 * np.pi, rel=0.01)]
    assert table["area"] == [pytest.approx(6400 * np.pi, rel=0.01)]
    # A wave of 8 pixels at 45 degrees repeats every 16 sqrt(2) nm across and 8 sqrt(2) nm up.
    assert table["orientation"] == [63.4]
    assert table["wavelength"] == [pytest.approx(1 / np.hypot(1 / 16, 1 / 8) * np.sqrt(2))]


def test_shares_leave_out_label_zero():
    labels = np.repeat([[0, 1, 2, 4, 4]], 3, axis=0)
    assert regions_of(labels).texture.tolist() == [0, 1, 2, 3, 1]
    assert measure(labels).shares == {1: 0.75, 2: 0.25}


def test_an_image_without_data_has_no_rows():
    empty = measure(np.zeros((5, 5), np.int32))
    assert (empty.region_count, empty.shares) == (0, {})


def test_measurements_survive_json_with_unknown_values():
    labels = blobs(1)
    regions = regions_of(labels)
    regions.confidence[1] = np.nan
    measured = measure(labels, regions=regions)
    assert measured.regions["confidence"][:2] == [None, 0.9]
    assert msgspec.json.decode(msgspec.json.encode(measured), type=Measurements) == measured
