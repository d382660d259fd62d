import pickle
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from pyproj import Geod, Transformer
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from scipy import ndimage

from gabor_legion import read_image
from gabor_legion.arrays.windows import windows
from gabor_legion.errors import InputError
from gabor_legion.io.calibration import PixelSize
from gabor_legion.io.collar import with_nodata
from gabor_legion.io.images import open_image
from gabor_legion.io.unpacked import unpacked
from gabor_legion.io.writing import LabelWriter
from tests.image_files import COLS, HOLE, ROWS, UTM_33_NORTH, colour, scene

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

UTM = (10, 0, 500_000, 0, -10, 4_650_000)
NO_PLACE = {"crs": None, "transform": None}
CORNERS = [(0, 0), (0, 256), (192, 0), (192, 256)]
CONTROL = [GroundControlPoint(r, c, 500_000 + 10 * c, 4_650_000 - 10 * r) for r, c in CORNERS]


def save(path, values=None, crs=32633, transform=UTM, mask=None, **options):
    bands = np.moveaxis(np.atleast_3d(scene() if values is None else values), 2, 0)
    shape = dict(zip(["count", "height", "width"], bands.shape, strict=True))
    place = {"crs": crs, "transform": transform and rasterio.Affine(*transform)}
    with rasterio.open(path, "w", dtype=bands.dtype, **shape, **place, **options) as dataset:
        dataset.write(bands)
        if mask is not None:
            dataset.write_mask(mask)
    return pickle.loads(pickle.dumps(open_image(path)[0]))


def geodesic_area(crs, transform):
    side = np.linspace(0, 1, 200)
    x = np.concatenate([side, side * 0 + 1, 1 - side, side * 0]) * 256
    y = np.concatenate([side * 0, side, side * 0 + 1, 1 - side]) * 192
    a, b, c, d, e, f = transform
    to_degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform
    outline = to_degrees(a * x + b * y + c, d * x + e * y + f)
    return abs(Geod(ellps="WGS84").polygon_area_perimeter(*outline)[0])


@pytest.mark.parametrize(
    ("crs", "transform", "is_even"),
    [
        ("EPSG:32633", (6, 8, 500_000, 8, -6, 4_650_000), True),
        ("EPSG:2263", (1, 0, 990_000, 0, -1, 200_000), True),
        ("EPSG:2263+6360", (1, 0, 990_000, 0, -1, 200_000), True),
        ("EPSG:3857", (10, 0, 1_190_000, 0, -10, 8_399_738), True),
        ("EPSG:4326", (1e-4, 0, 10, 0, -1e-4, 50), True),
        ("EPSG:27572", (10, 0, 600_000, 0, -10, 2_200_000), True),
        ("ESRI:54009", (10, 0, 432_100, 0, -10, 3_210_000), True),
        ("EPSG:4326", (0.25, 0, 150, 0, -0.25, 80), False),
        ("EPSG:3413", (2e4, 0, -2e6, 0, -2e4, 2e6), False),
    ],
)
def test_areas_are_on_the_ground(tmp_path, crs, transform, is_even):
    page = save(tmp_path / "a.tif", crs=crs, transform=transform)
    assert (page.ground is None, page.pixel_size.unit) == (is_even, "m")
    if is_even:
        area = page.pixel_size.x * page.pixel_size.y * scene().size
    else:
        area = (
            16 * abs(np.linalg.det(page.ground(COLS[::4, ::4] + 2.0, ROWS[::4, ::4] + 2.0))).sum()
        )
    assert area == pytest.approx(geodesic_area(crs, transform), rel=0.003)


def test_pixels_off_the_globe_have_no_area(tmp_path):
    page = save(tmp_path / "a.tif", crs="ESRI:54009", transform=(141e3, 0, -18e6, 0, -94e3, 9e6))
    steps = page.ground(np.array([1.0, 128.0]), np.array([1.0, 96.0]))
    assert abs(np.linalg.det(steps)) == pytest.approx([0, 141e3 * 94e3], rel=0.01)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {"profile": "baseline", "tfw": "yes"}),
        ("a.jpg", {"worldfile": "yes"}),
        ("a.png", {}),
        ("a.jp2", {"driver": "JP2OpenJPEG"}),
        ("odd?name#1!.tif", {}),
    ],
)
@pytest.mark.parametrize("output", ["labels.tif", "labels.png"])
def test_the_place_reaches_every_label_map(tmp_path, name, options, output):
    page = save(tmp_path / name, **options)
    assert page.pixel_size == PixelSize(10, 10, "m")
    assert set(page.side_files) <= set(tmp_path.iterdir()) - {page.path}
    with LabelWriter(tmp_path / output, page, 1) as writer:
        writer.add(np.s_[0:192, 0:256], np.ones(page.shape))
    with rasterio.open(tmp_path / output) as dataset:
        assert (dataset.crs.to_epsg(), dataset.transform[:6]) == (32633, UTM)


def test_a_world_file_takes_its_system_from_a_prj_or_has_none(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_text("10\n0\n0\n-10\n500005\n4649995\n")
    (page,) = open_image(tmp_path / "a.png")
    assert (page.georeference.transform, page.pixel_size) == (UTM, None)
    (tmp_path / "a.prj").write_text(rasterio.CRS.from_epsg(32633).to_wkt(version="WKT1_ESRI"))
    (page,) = open_image(tmp_path / "a.png")
    assert (page.georeference.authority, len(page.side_files)) == (("EPSG", "32633"), 2)


@pytest.mark.parametrize("output", ["labels.tif", "labels.png"])
def test_control_points_place_pixels_and_are_kept(tmp_path, output):
    page = save(tmp_path / "a.tif", transform=None, gcps=CONTROL)
    pixels, points = np.array([[3.0, 7.5]]), np.array([[500_030, 4_649_925]])
    np.testing.assert_allclose(page.georeference.to_map(pixels), points, rtol=1e-12)
    np.testing.assert_allclose(page.georeference.to_pixels(points), pixels)
    np.testing.assert_allclose(page.georeference.reduced(page.shape, 2).to_map(pixels / 2), points)
    with LabelWriter(tmp_path / output, page, 1) as writer:
        writer.add(np.s_[0:192, 0:256], np.ones(page.shape))
    assert (
        open_image(tmp_path / output)[0].georeference.control_points
        == page.georeference.control_points
    )


def test_a_camera_model_places_pixels(tmp_path):
    one, east, north = np.eye(20)[:3].tolist()
    rpcs = RPC(0, 1, 50, 0.01, one, [-x for x in north], 96, 96, 10, 0.01, one, east, 128, 128)
    page = save(tmp_path / "a.tif", crs=None, transform=None, rpcs=rpcs)
    np.testing.assert_allclose(page.georeference.to_map(np.array([[128.5, 96.5]])), [[10, 50]])
    assert page.pixel_size.y == pytest.approx(111_230 * 0.01 / 96, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("a.tif", np.where(HOLE, np.nan, scene()).astype("f4"), {"compress": "lerc"}),
        ("a.tif", np.where(HOLE, 0, scene()), {"nodata": 0, "profile": "baseline"}),
        ("a.tif", np.where(HOLE, np.nan, scene()), {"compress": "lerc", **NO_PLACE}),
        ("a.tif", scene(), {"mask": ~HOLE}),
        ("a.png", scene(), {"mask": ~HOLE}),
    ],
)
@pytest.mark.parametrize("inside", [True, False])
def test_gaps_as_gdal_stores_them(tmp_path, name, values, options, inside):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=inside):
        page = save(tmp_path / name, values, **options)
    pixels, valid = page.read(np.s_[90:150, 30:99])
    np.testing.assert_array_equal(valid, ~HOLE[90:150, 30:99])
    np.testing.assert_array_equal(pixels[valid], scene()[90:150, 30:99][valid])


def test_the_missing_blocks_of_a_sparse_file_have_no_data(tmp_path):
    lowest, blocks = np.finfo("f4").min, {"tiled": True, "blockxsize": 64, "blockysize": 64}
    values = np.where(COLS < 64, scene(), lowest)
    page = save(tmp_path / "a.tif", values, nodata=lowest, sparse_ok=True, **blocks)
    np.testing.assert_array_equal(page.read()[1], COLS < 64)


def test_jpeg_in_separate_planes(tmp_path):
    page = save(
        tmp_path / "a.tif", colour(scene()), compress="jpeg", interleave="band", jpeg_quality=95
    )
    assert np.abs(page.read()[0] - colour(scene()).astype(int)).mean() < 3


@pytest.mark.parametrize("options", [{}, {"compress": "deflate"}])
def test_a_map_that_is_cut_short_is_named(tmp_path, options):
    path = save(tmp_path / "a.tif", **options).path
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(InputError, match=r"a\.tif: damaged"):
        read_image(path)


@pytest.mark.parametrize("nodata", [None, 0])
def test_infrared_that_is_tagged_as_alpha_is_a_band(tmp_path, nodata):
    infrared = np.where(ROWS < 120, 0, scene())  # Water is black in it.
    values = np.dstack([colour(scene()), infrared]) * (COLS >= 160)[..., None]
    pixels, valid = save(tmp_path / "a.tif", values, nodata=nodata).read()
    np.testing.assert_array_equal(pixels, values)
    np.testing.assert_array_equal(valid, None if nodata is None else COLS >= 160)


@pytest.mark.parametrize("fill", [0, 255])
@pytest.mark.parametrize("seed", range(3))
def test_a_collar_is_what_is_constant_and_connected_to_the_edge(tmp_path, seed, fill):
    blots = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=HOLE.shape), 2) > 0.05
    blank = blots | (ROWS + COLS < 90)
    parts = ndimage.label(blank)[0]
    on_edge = np.setdiff1d(np.concatenate([*parts[[0, -1]], *parts.T[[0, -1]]]), [0])
    collar = np.isin(parts, on_edge[np.bincount(parts.ravel())[on_edge] >= 16])
    page = with_nodata(
        save(tmp_path / "a.tif", np.where(blank[..., None], fill, colour(scene()))), None
    )
    page = pickle.loads(pickle.dumps(unpacked(page, tmp_path / "scratch", 64)))
    for window in windows(page.shape, 100):
        valid = page.read(window)[1]
        np.testing.assert_array_equal(True if valid is None else valid, ~collar[window])


def test_flat_areas_are_data_in_pictures_drawings_and_maps_that_name_their_gaps(tmp_path):
    cornered = np.where(ROWS + COLS < 90, 0, scene())
    tifffile.imwrite(tmp_path / "picture.tif", cornered)
    save(tmp_path / "blank.tif", 0 * scene())
    save(tmp_path / "drawing.tif", (cornered > 0) * np.uint8(9))
    save(tmp_path / "tagged.tif", cornered, nodata=255)
    assert not any(np.ma.isMaskedArray(read_image(path)) for path in tmp_path.iterdir())


@pytest.fixture
def listener(monkeypatch):
    """A local port that takes connections and never answers."""
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as port:
        port.setblocking(False)
        yield port


@pytest.mark.parametrize("way", [".msk", ".ovr", ".aux.xml", "tag", "system"])
def test_no_file_leads_gdal_elsewhere(tmp_path, listener, way):
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.tif"
    tags = list(UTM_33_NORTH)
    if way == "tag":
        item = f'<Item name="OVERVIEW_FILE" domain="OVERVIEWS">{address}</Item>'
        tags.append((42112, "s", 0, f"<GDALMetadata>{item}</GDALMetadata>"))
    elif way == "system":
        (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset><SRS>{address}</SRS></PAMDataset>")
    elif way == ".aux.xml":
        item = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{address}</MDI></Metadata>'
        (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{item}</PAMDataset>")
    else:
        tiles = f"<GDAL_WMTS><GetCapabilitiesUrl>{address}</GetCapabilitiesUrl></GDAL_WMTS>"
        (tmp_path / f"a.tif{way}").write_text(tiles)
    tifffile.imwrite(tmp_path / "a.tif", scene(), extratags=tags)
    with suppress(InputError):
        np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), scene())
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_a_plain_picture_imports_no_map_library(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", scene())
    script = (
        "import sys; from gabor_legion.io import images, marks; images.read_image(sys.argv[1]);"
        "assert not {'rasterio', 'pyproj', 'scipy', 'imageio'} & set(sys.modules)"
    )
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.tif"], check=True, cwd=root)
