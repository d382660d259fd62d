import pickle
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from gabor_legion import read_image
from gabor_legion.errors import InputError
from gabor_legion.io.images import open_image
from gabor_legion.io.unpacked import unpacked
from tests.image_files import HOLE, UTM_33_NORTH, exact_forms, holed_forms, lossy_forms, scene


def random_windows(shape, count=5):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield tuple(slice(*np.sort(rng.choice(side + 1, 2, replace=False))) for side in shape)


@pytest.mark.parametrize("name", exact_forms())
def test_true_values_whole_and_in_windows(tmp_path, name):
    write, expected = exact_forms()[name]
    write(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), expected, strict=True)
    (page,) = pickle.loads(pickle.dumps(open_image(tmp_path / name)))
    for source in (page, unpacked(page, tmp_path / "scratch", 16)):
        for window in random_windows(page.shape):
            np.testing.assert_array_equal(source.read(window)[0], expected[window])


@pytest.mark.parametrize("name", lossy_forms())
def test_lossy_files_look_like_the_scene(tmp_path, name):
    lossy_forms()[name](tmp_path / name)
    error = np.atleast_3d(read_image(tmp_path / name)) - scene()[..., None].astype(float)
    assert np.abs(error).mean() < 3


@pytest.mark.parametrize("name", holed_forms())
def test_missing_data_is_masked(tmp_path, name):
    holed_forms()[name](tmp_path / name)
    first_band = np.ma.atleast_3d(read_image(tmp_path / name))[..., 0]
    np.testing.assert_array_equal(first_band.mask, HOLE)
    np.testing.assert_array_equal(first_band.compressed(), scene()[~HOLE])
    page = unpacked(open_image(tmp_path / name)[0], tmp_path / "scratch", 16)
    np.testing.assert_array_equal(page.read(np.s_[90:150, 30:99])[1], ~HOLE[90:150, 30:99])


def test_black_is_data_unless_a_tag_says_otherwise(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.eye(8, dtype=np.uint8), extratags=UTM_33_NORTH)
    assert not np.ma.isMaskedArray(read_image(tmp_path / "a.tif"))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pbm", "a.bmp"])
def test_one_bit_pictures(tmp_path, name):
    Image.fromarray(scene() > 128).save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name) > 0, scene() > 128)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_upright_as_pillow_shows_them(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(scene()).save(tmp_path / "a.png", exif=exif)
    tifffile.imwrite(tmp_path / "a.tif", scene(), extratags=[(274, "H", 1, orientation)])
    with Image.open(tmp_path / "a.png") as picture:
        upright = np.asarray(ImageOps.exif_transpose(picture))
    for name in ("a.png", "a.tif"):
        (page,) = open_image(tmp_path / name)
        assert page.shape == upright.shape
        for window in random_windows(page.shape):
            np.testing.assert_array_equal(page.read(window)[0], upright[window])


@pytest.mark.parametrize("name", ["plain.tif", "imagej.tif", "a.ome.tif", "a.npy", "a.png"])
def test_a_stack_of_three_is_not_a_colour_picture(tmp_path, name):
    stack, path = np.stack([scene(), scene()[::-1], 255 - scene()]), tmp_path / name
    first, *rest = map(Image.fromarray, stack)
    if name == "a.npy":
        np.save(path, stack)
    elif name in ("plain.tif", "a.png"):
        first.save(path, save_all=True, append_images=rest)
    else:
        tifffile.imwrite(path, stack, imagej=name == "imagej.tif", metadata={"axes": "ZYX"})
    np.testing.assert_array_equal([page.read()[0] for page in open_image(path)], stack)
    with pytest.raises(InputError, match="no page 3"):
        read_image(path, page=3)


def test_a_hyperstack_has_a_page_for_each_moment_and_a_band_for_each_channel(tmp_path):
    stack = np.random.default_rng(0).integers(0, 999, (4, 2, 20, 30), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "TCYX"})
    pages = [page.read()[0] for page in open_image(tmp_path / "a.tif")]
    np.testing.assert_array_equal(pages, np.moveaxis(stack, 1, 3))


def test_thumbnails_and_overviews_are_not_pages(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(scene()[::8, ::8], metadata=None)
        tiff.write(scene(), metadata=None)
        tiff.write(scene()[::2, ::2], metadata=None, subfiletype=1)
    (page,) = open_image(tmp_path / "a.tif")
    np.testing.assert_array_equal(page.read()[0], scene())


@pytest.mark.parametrize("name", [*exact_forms(), *lossy_forms()])
def test_a_file_that_is_cut_short_is_named(tmp_path, name):
    path = tmp_path / name
    (lossy_forms().get(name) or exact_forms()[name][0])(path)
    whole = path.read_bytes()
    for size in (0, 5, 40, len(whole) // 2, len(whole) * 9 // 10):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=f"{name}: (damaged|not an image|the file is empty)"):
            read_image(path)


def test_a_size_past_the_limit_is_refused_from_the_header(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "a.png")
    encoded = bytearray((tmp_path / "a.png").read_bytes())
    encoded[16:24] = struct.pack(">II", 60_000, 60_000)
    encoded[29:33] = struct.pack(">I", zlib.crc32(encoded[12:29]))
    (tmp_path / "a.png").write_bytes(encoded)
    (tmp_path / "a.pgm").write_bytes(b"P5 100000 100000 255\n")
    for name in ("a.png", "a.pgm"):
        with pytest.raises(InputError, match="above the limit"):
            open_image(tmp_path / name)


@pytest.mark.parametrize("array", [np.zeros(9), np.zeros((4, 4), complex), np.array([[{}]])])
def test_arrays_that_are_not_pictures(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=r"a\.npy"):
        read_image(tmp_path / "a.npy")
