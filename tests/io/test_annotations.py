import json

import numpy as np
import pytest
import shapely
import tifffile
from pyproj import Transformer
from shapely.geometry import mapping

from gabor_legion.arrays.windows import windows
from gabor_legion.errors import UsageError
from gabor_legion.io.images import open_image
from gabor_legion.io.marks import read_marks
from tests.image_files import COLS, ROWS, UTM_33_NORTH, scene

RING = shapely.Point(60.3, 70.1).buffer(45).difference(shapely.Point(50, 60).buffer(12.2))
BOX = shapely.box(200.2, 100.2, 300, 150.2)
CENTRES = COLS + 0.5, ROWS + 0.5
EXPECTED = shapely.contains_xy(RING, *CENTRES) + 2 * shapely.contains_xy(BOX, *CENTRES)


def feature(shape, **properties):
    return {"type": "Feature", "geometry": mapping(shape), "properties": properties}


def qupath(shape, name, **more):
    return feature(shape, objectType="annotation", classification={"name": name, **more})


def read(folder, features, file="a.geojson", crs=None, image=None, **options):
    tifffile.imwrite(folder / "a.tif", scene() if image is None else image, **options)
    pages = open_image(folder / "a.tif")
    document = {"type": "FeatureCollection", "features": features}
    if crs:
        document["crs"] = {"type": "name", "properties": {"name": crs}}
    (folder / file).write_text(json.dumps(document))
    names = ["a"] if len(pages) == 1 else ["a_p0001", "a_p0002"]
    return read_marks(folder / file, dict(zip(names, pages, strict=True)))


def drawn(marks, name="a"):
    return marks.sources[name].read(np.s_[:, :])[0][..., 0]


@pytest.mark.parametrize("tags", [[], UTM_33_NORTH], ids=["picture", "map"])
def test_qupath_names_and_colours_carry_through(tmp_path, tags, caplog):
    features = [
        qupath(BOX, "Tumor", color=[200, 0, 0]),
        qupath(RING, "Stroma"),
        feature(shapely.box(0, 0, 256, 192), objectType="annotation", name="where to look"),
    ]
    marks = read(tmp_path, features, "a.tif.geojson", extratags=tags)
    assert (marks.names, marks.colours) == (["Stroma", "Tumor"], {2: "#c80000"})
    np.testing.assert_array_equal(drawn(marks), EXPECTED)
    assert "no class" in caplog.text


@pytest.mark.parametrize("seed", range(4))
def test_shapes_cover_the_centres_that_shapely_says_in_any_window(tmp_path, seed):
    rng = np.random.default_rng(seed)
    polygon = shapely.MultiPoint(rng.uniform(-20, 280, (9, 2))).convex_hull
    line, points = (
        shapely.LineString(rng.uniform(-9, 200, (4, 2))),
        shapely.MultiPoint([(9.5, 9.5)]),
    )
    shapes = [feature(points, label=5), feature(line, label=2), feature(polygon, label="1")]
    source = read(tmp_path, shapes).sources["a"]
    expected = shapely.contains_xy(polygon, *CENTRES) * 1
    expected[shapely.distance(line, shapely.points(*CENTRES)) < 1.5] = 2
    expected[8:11, 8:11] = 5
    for window in windows(expected.shape, 70):
        np.testing.assert_array_equal(source.read(window)[0][..., 0], expected[window])


def test_a_shape_inside_another_is_not_lost(tmp_path):
    marks = read(tmp_path, [qupath(RING, "a"), qupath(shapely.box(0, 0, 256, 192), "b")])
    np.testing.assert_array_equal(drawn(marks), np.where(EXPECTED == 1, 1, 2))


@pytest.mark.parametrize(
    ("system", "named"),
    [
        ("EPSG:32633", "urn:ogc:def:crs:EPSG::32633"),
        ("EPSG:32633", None),
        ("EPSG:3857", "urn:ogc:def:crs:EPSG::3857"),
        ("EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84"),
        ("EPSG:4326", None),
    ],
)
@pytest.mark.parametrize("file", ["a.geojson", "training areas.geojson"])
def test_qgis_features_are_reprojected(tmp_path, system, named, file):
    convert = Transformer.from_crs(32633, system, always_xy=True).transform

    def on_the_map(pixels):
        return np.column_stack(convert(*(pixels * (10, -10) + (500_000, 4_650_000)).T))

    shapes = {"forest": RING, "water": BOX}
    features = [feature(shapely.transform(shapes[name], on_the_map), Class=name) for name in shapes]
    marks = read(tmp_path, features, file, named, extratags=UTM_33_NORTH)
    assert marks.names == list(shapes)
    np.testing.assert_array_equal(drawn(marks), EXPECTED)


def test_qgis_hangs_a_plain_picture_below_the_axis(tmp_path):
    shapes = [shapely.transform(shape, lambda points: points * (1, -1)) for shape in (RING, BOX)]
    marks = read(tmp_path, [feature(shape, class_id=k) for k, shape in enumerate(shapes, 1)])
    np.testing.assert_array_equal(drawn(marks), EXPECTED)


def test_qupath_says_which_page_of_a_stack(tmp_path):
    features = [qupath(RING, "a"), qupath(BOX, "b")]
    features[1]["geometry"]["plane"] = {"c": -1, "z": 1, "t": 0}
    marks = read(tmp_path, features, image=np.stack([scene()] * 2))
    assert [drawn(marks, name).max() for name in marks.sources] == [1, 2]


@pytest.mark.parametrize(
    ("features", "crs", "cause"),
    [
        ([qupath(RING, "a"), qupath(BOX, "A")], None, "only one class"),
        ([qupath(RING, "a"), qupath(BOX, "unknown")], None, "reserved"),
        ([feature(RING, id=1)], None, "no shape has a class"),
        ([feature(RING, label=0)], None, "class 0"),
        ([feature(RING, label=10**9)], None, "above the limit"),
        ([qupath(shapely.box(900, 900, 999, 999), "a")], None, "lie outside"),
        ([{"type": "Feature"}], None, "not GeoJSON"),
        ([feature(RING, label=1)], "+proj=utm +nadgrids=other", "no EPSG code"),
        ([feature(RING, label=1)], "EPSG:1", r"a\.geojson: .*cannot be converted"),
    ],
)
def test_wrong_annotations_are_refused_with_their_cause(tmp_path, features, crs, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, features, crs=crs, extratags=UTM_33_NORTH)
