from dataclasses import replace
from itertools import product

import imageio.v3 as iio
import numpy as np
import pytest
import rasterio
import tifffile

from gabor_legion.arrays.windows import windows as squares
from gabor_legion.io.calibration import PixelSize
from gabor_legion.io.images import open_image
from gabor_legion.io.writing import LabelWriter, StackWriter, place_picture
from gabor_legion.report.palette import colours
from tests.image_files import UTM_33_NORTH

SHAPE = 600, 530
WHOLE = [np.s_[0:600, 0:530]]
TILES = list(product([slice(0, 300), slice(300, 600)], [slice(0, 100), slice(100, 530)]))
either_way = pytest.mark.parametrize("windows", [WHOLE, TILES], ids=["whole", "tiles"])


@pytest.fixture
def on_the_map(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", shape=SHAPE, dtype="u1", extratags=UTM_33_NORTH)
    return open_image(tmp_path / "in.tif")[0]


def write_labels(path, page, highest, windows, colours=None):
    labels = np.arange(np.prod(SHAPE)).reshape(SHAPE) % (highest + 1)
    with LabelWriter(path, page, highest, colours) as writer:
        for window in windows:
            writer.add(window, labels[window])
    return labels


@either_way
@pytest.mark.parametrize(
    ("name", "highest"), [("a.tif", 300), ("a.tif", 70_000), ("a.png", 3), ("a.png", 300)]
)
def test_every_label_survives(tmp_path, on_the_map, name, highest, windows):
    labels = write_labels(tmp_path / name, on_the_map, highest, windows)
    np.testing.assert_array_equal(iio.imread(tmp_path / name), labels)


@either_way
@pytest.mark.parametrize("highest", [255, 256])
def test_colours_for_viewers_change_no_number(tmp_path, on_the_map, highest, windows):
    path = tmp_path / "a.tif"
    labels = write_labels(path, on_the_map, highest, windows, colours)
    np.testing.assert_array_equal(iio.imread(path), labels)
    np.testing.assert_array_equal(open_image(path)[0].read()[0], labels)
    with tifffile.TiffFile(path) as tiff:
        table = tiff.pages.first.colormap
    assert table is None if highest > 255 else np.array_equal(table.T >> 8, colours(255))


@either_way
def test_labels_keep_their_place_on_the_map(tmp_path, on_the_map, windows):
    write_labels(tmp_path / "a.tif", on_the_map, 5, windows)
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.geotiff_metadata["ProjectedCSTypeGeoKey"] == 32633
        assert tiff.geotiff_metadata["ModelTiepoint"] == [0, 0, 0, 500_000, 4_650_000, 0]
        assert tiff.geotiff_metadata["ModelPixelScale"] == [10, 10, 0]


def test_a_png_has_a_world_file_for_the_centre_of_its_first_pixel(tmp_path, on_the_map):
    write_labels(tmp_path / "a.png", on_the_map, 5, WHOLE)
    assert np.loadtxt(tmp_path / "a.pgw").tolist() == [10, 0, 0, -10, 500_005, 4_649_995]


@either_way
@pytest.mark.parametrize("side", [0.0004, 0.325, 250.0])
def test_labels_keep_their_pixel_size(tmp_path, on_the_map, side, windows):
    page = replace(on_the_map, georeference=None, pixel_size=PixelSize(side, 2 * side, "µm"))
    write_labels(tmp_path / "a.tif", page, 5, windows)
    size = open_image(tmp_path / "a.tif")[0].pixel_size
    assert (size.x, size.y, size.unit) == (pytest.approx(side), pytest.approx(2 * side), "µm")


def test_windows_become_strips_with_overviews_since_imagej_refuses_tiles(tmp_path, on_the_map):
    labels = write_labels(tmp_path / "a.tif", on_the_map, 300, TILES)
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert not tiff.is_bigtiff
        assert not any(page.is_tiled for page in tiff.pages)
        assert tiff.pages[1].is_reduced
        np.testing.assert_array_equal(tiff.pages[1].asarray(), labels[::2, ::2])


@pytest.mark.parametrize("side", [1, 7, 65, 299])
def test_each_overview_holds_every_other_pixel_of_the_last(tmp_path, on_the_map, side):
    page, labels = replace(on_the_map, shape=(9, 1100)), np.arange(9900).reshape(9, 1100)
    with LabelWriter(tmp_path / "a.tif", page, labels.max()) as writer:
        for window in squares(page.shape, side):
            writer.add(window, labels[window])
    for level in range(4):
        stored = tifffile.imread(tmp_path / "a.tif", key=level)
        np.testing.assert_array_equal(stored, labels[:: 2**level, :: 2**level])


@either_way
def test_a_stack_has_named_channels(tmp_path, on_the_map, windows):
    planes = np.random.default_rng(0).random((2, *SHAPE), np.float32)
    with StackWriter(
        tmp_path / "a.tif", replace(on_the_map, georeference=None), ["fine", "coarse"]
    ) as writer:
        for window in windows:
            writer.add(window, planes[:, *window])
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), planes)
        assert tiff.series[0].axes == "CYX"
        assert "coarse" in (tiff.ome_metadata or tiff.imagej_metadata["Labels"])


@either_way
def test_gdal_sees_the_planes_of_a_map_as_named_bands(tmp_path, on_the_map, windows):
    planes = np.random.default_rng(0).random((3, *SHAPE), np.float32)
    with StackWriter(tmp_path / "a.tif", on_the_map, ["fine", "45° <&>", "coarse"]) as writer:
        for window in windows:
            writer.add(window, planes[:, *window])
    with rasterio.open(tmp_path / "a.tif") as dataset:
        np.testing.assert_array_equal(dataset.read(), planes)
        assert dataset.descriptions == ("fine", "45° <&>", "coarse")
        assert (dataset.crs.to_epsg(), dataset.res) == (32633, (10, 10))


def test_gdal_finds_the_place_of_a_png(tmp_path, on_the_map):
    write_labels(tmp_path / "a.png", on_the_map, 5, WHOLE)
    iio.imwrite(tmp_path / "small.png", np.zeros((300, 265, 3), np.uint8))
    place_picture(tmp_path / "small.png", on_the_map, step=2)
    for name, nodata in ("a.png", 0), ("small.png", None):
        with rasterio.open(tmp_path / name) as dataset:
            assert (dataset.crs.to_epsg(), dataset.nodata) == (32633, nodata)
            assert dataset.bounds == (500_000, 4_644_000, 505_300, 4_650_000)
