import io
import json

import numpy as np
import pytest
import shapely
from shapely.geometry import shape

from gabor_legion.arrays.windows import windows
from gabor_legion.io.geojson import write_geojson
from gabor_legion.io.georeference import Georeference
from gabor_legion.measure.outlines import Outlines
from gabor_legion.report.palette import colours
from tests.label_maps import blobs, measure


def geojson(labels, tile=None, **options):
    outlines = Outlines(labels.shape)
    for window in windows(labels.shape, tile or labels.size):
        outlines.add(window, labels[window])
    stream = io.StringIO()
    write_geojson(stream, outlines, measure(labels), colours=colours, **options)
    return json.loads(stream.getvalue())


def speckle(seed):
    """Labels in many parts, which touch at corners and lie in each other's holes."""
    return np.random.default_rng(seed).choice(3, (24, 30), p=[0.1, 0.65, 0.25])


def nested_squares():
    y, x = np.abs(np.mgrid[-8:9, -8:9])
    return np.maximum(y, x) % 2 + 1


@pytest.mark.parametrize(
    "labels",
    [
        *map(speckle, range(8)),
        blobs(0),
        blobs(1, smooth=0.6),
        nested_squares(),
        np.ones((1, 1), int),
    ],
)
def test_polygons_are_valid_and_cover_exactly_their_pixels(labels):
    y, x = np.indices(labels.shape) + 0.5
    features = geojson(labels)["features"]
    assert len(features) == np.count_nonzero(np.unique(labels))
    for feature in features:
        polygon, own = shape(feature["geometry"]), labels == feature["properties"]["label"]
        assert shapely.is_valid_reason(polygon) == "Valid Geometry"
        assert polygon.area == own.sum()
        np.testing.assert_equal(shapely.contains_xy(polygon, x, y), own)


@pytest.mark.parametrize("tile", [1, 5, 16])
def test_tiles_give_the_same_file(tile):
    assert geojson(speckle(tile), tile) == geojson(speckle(tile))


def test_qupath_gets_pixels_and_named_classes():
    labels = np.zeros((6, 9), int)
    labels[1:3, 2:7] = 2
    collection = geojson(labels, class_names=["ferrite", 'pearlite "fine"'])
    (feature,) = collection["features"]
    assert "crs" not in collection
    assert feature["geometry"]["coordinates"] == [[[2, 1], [7, 1], [7, 3], [2, 3], [2, 1]]]
    assert feature["properties"]["objectType"] == "annotation"
    assert feature["properties"]["measurements"]["area"] == 10
    assert feature["properties"]["classification"] == {
        "name": 'pearlite "fine"',
        "color": colours(2)[2].tolist(),
    }


def test_qgis_gets_map_coordinates_and_the_system():
    labels = np.ones((4, 6), int)
    labels[1, 1] = 0
    collection = geojson(
        labels, place=Georeference("EPSG:32633", (10, 0, 500_000, 0, -10, 4_100_000))
    )
    polygon = shape(collection["features"][0]["geometry"])
    assert collection["crs"]["properties"]["name"] == "urn:ogc:def:crs:EPSG::32633"
    assert polygon.bounds == (500_000, 4_099_960, 500_060, 4_100_000)
    assert polygon.exterior.is_ccw
    assert not polygon.interiors[0].is_ccw


def test_no_regions_give_an_empty_collection():
    assert geojson(np.zeros((3, 3), int))["features"] == []


def test_control_points_place_the_outlines():
    points = tuple((row, col, 100 + 2 * col, 900 - 2 * row, 0) for row in (0, 4) for col in (0, 6))
    place = Georeference("EPSG:32633", control_points=points)
    (feature,) = geojson(np.ones((4, 6), int), place=place)["features"]
    assert shape(feature["geometry"]).bounds == pytest.approx((100, 892, 112, 900))


@pytest.mark.parametrize(
    ("body", "bounds"),
    [("+datum=WGS84", (12.5, 0, 12.55390, 0.03593)), ("+R=3396190", (0, 0, 6000, 4000))],
    ids=["Earth", "Mars"],
)
def test_a_system_without_a_code_gives_degrees_on_earth(body, bounds):
    place = Georeference(f"+proj=eqc +lon_0=12.5 {body}", (1000, 0, 0, 0, -1000, 4000))
    collection = geojson(np.ones((4, 6), int), place=place)
    assert "crs" not in collection
    assert shape(collection["features"][0]["geometry"]).bounds == pytest.approx(bounds, abs=1e-5)
