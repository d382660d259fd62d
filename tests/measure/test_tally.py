import numpy as np
import pytest
from msgspec.structs import asdict
from skimage.measure import regionprops
from skimage.segmentation import clear_border

from tests.label_maps import blobs, measure, regions_of


def test_sizes_places_and_means_agree_with_scikit_image():
    labels = blobs(0)
    pixels = np.random.default_rng(0).integers(0, 60_000, (*labels.shape, 4), np.uint16)
    table = measure(labels, pixels=pixels).regions
    expected = regionprops(labels, pixels)
    means = np.transpose([table[f"mean_{band}"] for band in range(1, 5)])
    np.testing.assert_allclose(means, [region.intensity_mean for region in expected])
    diameters = [region.equivalent_diameter_area for region in expected]
    np.testing.assert_allclose(table["equivalent_diameter"], diameters)
    inner = np.unique(clear_border(labels))
    np.testing.assert_equal(table["touches_edge"], ~np.isin(table["label"], inner))
    assert table["label"].tolist() == [region.label for region in expected]
    assert table["area"].tolist() == [region.area for region in expected]
    centres = np.array([table["centroid_y"], table["centroid_x"]]).T
    np.testing.assert_allclose(centres - 0.5, [region.centroid for region in expected])
    y, x, height, width = (np.array(table[f"box_{k}"]) for k in ("y", "x", "height", "width"))
    np.testing.assert_equal(np.c_[y, x, y + height, x + width], [r.bbox for r in expected])


@pytest.mark.parametrize("tile", [1, 2, 7, 32])
def test_tiles_give_exactly_the_result_of_one_piece(tile):
    labels = blobs(tile, (37, 45))
    mask = (labels > 0) | (np.arange(45) < 20)
    tiled, whole = (asdict(measure(labels, each, mask=mask)) for each in (tile, None))
    np.testing.assert_equal(tiled, whole)


@pytest.mark.parametrize("radius", [10, 40])
def test_perimeter_of_a_disc(radius):
    y, x = np.mgrid[:100, :100]
    disc = (np.hypot(y - 50.3, x - 49.6) < radius).astype(np.int32)
    assert measure(disc).regions["perimeter"].tolist() == [
        pytest.approx(2 * np.pi * radius, rel=0.01)
    ]


@pytest.mark.parametrize("degrees", [0, 10, 22, 30, 45])
def test_perimeter_of_a_square_at_any_angle(degrees):
    y, x = np.mgrid[:240, :240] - 119.7
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
    square = (np.maximum(abs(turned.real), abs(turned.imag)) < 80).astype(np.int32)
    assert measure(square).regions["perimeter"].tolist() == [pytest.approx(640, rel=0.02)]


def test_the_frame_is_measured_exactly():
    whole = measure(np.ones((30, 50), np.int32), pixel_size=(2.0, 0.5), unit="µm")
    assert whole.regions["perimeter"].tolist() == [2 * (100 + 15)]
    assert (whole.regions["area"].tolist(), whole.unit) == ([1500], "µm")


def test_pixels_that_are_not_square():
    y, x = np.mgrid[:200, :100]
    disc = (np.hypot(y - 99.6, 2 * (x - 49.7)) < 80).astype(np.int32)
    table = measure(disc, pixel_size=(2.0, 1.0), unit="nm").regions
    assert table["perimeter"].tolist() == [pytest.approx(160 * np.pi, rel=0.01)]
    assert table["area"].tolist() == [pytest.approx(6400 * np.pi, rel=0.01)]
    # A wave of 8 pixels at 45 degrees repeats every 16 sqrt(2) nm across and 8 sqrt(2) nm up.
    assert table["orientation"].tolist() == [63.4]
    assert table["wavelength"].tolist() == [pytest.approx(1 / np.hypot(1 / 16, 1 / 8) * np.sqrt(2))]


def test_shares_leave_out_label_zero():
    labels = np.repeat([[0, 1, 2, 4, 4]], 3, axis=0)
    assert regions_of(labels).texture.tolist() == [0, 1, 2, 3, 1]
    assert measure(labels).shares == {1: 0.75, 2: 0.25}


def test_an_image_without_data_has_no_rows():
    empty = measure(np.zeros((5, 5), np.int32))
    assert (empty.region_count, empty.shares) == (0, {})


def test_a_region_beside_missing_data_is_cut_as_one_at_the_frame_is():
    labels = np.ones((9, 9), np.int32)
    labels[2, 2], labels[3, 2], labels[6, 2], labels[6, 6], labels[7:] = 2, 0, 3, 4, 0
    mask = np.arange(9)[:, None] < np.r_[[7] * 4, [9] * 5]
    pixels = np.where(mask, 5.0, np.nan)
    table = measure(labels, pixels=pixels, mask=mask).regions
    assert table["touches_edge"].tolist() == [1, 0, 1, 0]
    assert table["mean_1"].tolist() == [5] * 4
    np.testing.assert_equal(table["perimeter"], measure(labels).regions["perimeter"])


@pytest.mark.parametrize("tile", [None, 64])
def test_areas_and_lengths_follow_a_maps_scale(tile):
    def ground(x, y):
        """Degrees of longitude and latitude, from the pole to the equator of a unit sphere."""
        east = np.sin(np.radians(y / 2))
        return np.radians(0.5) * np.einsum("i...,ij->...ij", [east, 0 * east - 1], np.eye(2))

    labels = np.ones((180, 200), np.int32)
    labels[60:], labels[58:62, 98:102] = 2, 3
    measured = measure(labels, tile, pixel_size=(1, 1), unit="m", ground=ground)
    table, step = measured.regions, np.radians(0.5)
    assert measured.area == pytest.approx(np.radians(100), rel=1e-4)
    assert measured.shares[1] == pytest.approx(1 - np.cos(np.radians(30)), rel=0.002)
    assert [table[key][2] for key in ("area", "box_width", "box_height")] == pytest.approx(
        [8 * step**2, 2 * step, 4 * step], rel=0.001
    )
    flat = measure(labels, pixel_size=(step / 2, step), unit="m").regions
    assert table["perimeter"][2] == pytest.approx(flat["perimeter"][2])
    assert measured.bands == 1
