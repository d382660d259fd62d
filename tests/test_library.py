"""The functions that take arrays give what the command gives."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

import gabor_legion as gl
from benchmarks.mosaics import Mosaic
from gabor_legion.library import arguments
from tests import commands


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def image():
    grey = Mosaic((120, 150), 3, seed=3).image
    return np.dstack([grey, grey // 2, 255 - grey // 3])


@pytest.fixture(scope="module")
def result(image):
    return gl.segment(image)


def test_any_number_of_blas_threads_gives_the_commands_pixels_and_is_left_as_it_was():
    commands.draw("in/a.png", side=384, seed=5)
    with commands.started("in -o out --save labels") as command:
        assert command.wait() == 0
    for threads in 1, 2, 5:
        with threadpool_limits(threads, "blas"):
            before = threadpool_info()
            labels = gl.segment(gl.read_image("in/a.png")).labels
            assert all(each in threadpool_info() for each in before)
        np.testing.assert_array_equal(labels, gl.read_image("out/labels/a.tif"))


def test_shared_classes_are_the_commands():
    commands.draw("in/a.png", "in/b.png", side=128)
    commands.segment("in -o out --shared --save classes")
    images = [gl.read_image(f"in/{name}.png") for name in "ab"]
    classes = gl.segment(images[1], model=gl.find_classes(images)).classes
    np.testing.assert_array_equal(classes, gl.read_image("out/classes/b.tif"))


def strokes(truth):
    """Every ninth row of the truth, a little way from the left and right."""
    marks = np.zeros(truth.shape, np.uint8)
    marks[4::9, 5:-5] = truth[4::9, 5:-5]
    return marks


def test_marks_and_corrections_give_the_commands_classes():
    first, second = Mosaic(128, 3, seed=1), Mosaic((100, 128), 3, seed=1)
    images, marks = [first.image, second.image], strokes(first.labels)
    two = marks * (marks < 3)
    for path, array in zip(["in/a", "in/b", "two/a", "all/a"], [*images, two, marks], strict=True):
        Path(path).parent.mkdir(exist_ok=True)
        Image.fromarray(array).save(f"{path}.png")
    commands.segment("in -o base --marks two --save classes")
    commands.segment("in -o out --marks all --model base/model.json --save classes")

    model = None
    for out, painted in ("base", two), ("out", marks):
        model = gl.learn_marks(images, [painted, None], model=model)
        assert model.to_json() == Path(out, "model.json").read_bytes()
        for name, image, own in zip("ab", images, [painted, None], strict=True):
            classes = gl.segment(image, model=model, marks=own).classes
            np.testing.assert_array_equal(classes, gl.read_image(f"{out}/classes/{name}.tif"))


def test_an_image_is_segmented_by_its_own_marks_which_keep_their_numbers():
    mosaic = Mosaic(128, 2, seed=2)
    truth = np.array([0, 5, 2])[mosaic.labels]
    marks = strokes(truth).astype(float)
    marks[0, 0] = 7 - truth[0, 0]
    result = gl.segment(mosaic.image, marks=marks)
    assert result.by == "marks"
    assert np.mean(result.classes == truth) > 0.9
    np.testing.assert_array_equal(result.classes[marks > 0], marks[marks > 0])
    named = gl.learn_marks([mosaic.image], [marks], names=list("abcde"))
    table = gl.segment(mosaic.image, model=named).table()
    assert {"b", "e"} <= set(table["class_name"]) <= {"b", "e", "unknown"}
    with pytest.raises(gl.GaborLegionError, match="class 10 is marked, but the model has 5"):
        gl.segment(mosaic.image, model=named, marks=2 * marks)


TWO = np.indices((32, 32))[1] // 16 + 1


@pytest.mark.parametrize(
    ("marks", "names", "cause"),
    [
        ([TWO[1:]], None, "shaped"),
        ([TWO / 2], None, "whole numbers"),
        ([TWO - 2], None, "whole numbers"),
        ([TWO * np.nan], None, "whole numbers"),
        ([TWO * 200], None, "above the limit"),
        ([TWO - 1], None, "at least two classes"),
        ([None], None, "at least two classes"),
        ([TWO, None], None, "an array or None for each image"),
        (TWO, None, "an array or None for each image"),
        ([TWO], ["a"], "1 names for the classes 1 to 2"),
        ([TWO], "ab", "Give a list"),
    ],
)
def test_wrong_marks_are_refused_with_their_cause(marks, names, cause):
    with pytest.raises(gl.GaborLegionError, match=cause):
        gl.learn_marks([np.random.default_rng(0).random((32, 32))], marks, names=names)


def test_threads_and_tiles_change_no_pixel_of_a_large_image(monkeypatch):
    image = Mosaic((200, 900), 4, seed=1).image
    alone = gl.segment(image, workers=1)
    table = pd.DataFrame(alone.table())
    for name, value in ("_THREADED_PIXELS", 1), ("_TILED_PIXELS", 1), ("_TILE", 256):
        monkeypatch.setattr(arguments, name, value)
    shared = gl.segment(image, workers=3)
    np.testing.assert_array_equal(shared.labels, alone.labels)
    pd.testing.assert_frame_equal(pd.DataFrame(shared.table()), table)
    shared.save("out", "a")
    np.testing.assert_array_equal(gl.read_image("out/labels/a.tif"), alone.labels)


def test_the_table_counts_each_regions_pixels_and_values_in_the_unit_given(image, result):
    table = pd.DataFrame(result.table("a", pixel_size=0.5, unit="mm")).set_index("label")
    assert len(table) == result.labels.max()
    for label, row in table.iterrows():
        inside = image[result.labels == label]
        assert (row["image"], row["unit"], row["area"]) == ("a", "mm", len(inside) / 4)
        assert row["mean_3"] == pytest.approx(inside[:, 2].mean())


@pytest.mark.parametrize(
    "scale", [{"unit": "mm"}, {"pixel_size": 2}, {"pixel_size": -1, "unit": "m"}]
)
def test_a_pixel_size_needs_its_unit(result, scale):
    with pytest.raises(gl.GaborLegionError, match="together with its unit"):
        result.table(**scale)


def test_the_overlay_is_the_commands_and_shows_in_a_notebook(image, result):
    Image.fromarray(image).save("a.png")
    commands.segment("a.png -o out --save overlays")
    expected = np.asarray(Image.open("out/overlays/a.png").convert("RGB"))
    np.testing.assert_array_equal(result.overlay(image), expected, strict=True)
    np.testing.assert_array_equal(result.overlay(), expected)
    np.testing.assert_array_equal(
        Image.open(io.BytesIO(result._repr_png_())).convert("RGB"), expected
    )
    counts = f"regions={result.labels.max()}, classes={result.classes.max()}"
    assert repr(result) == f"Segmentation(150 x 120 pixels, {counts})"
    assert result.overlay(image[..., 2]).shape == expected.shape
    with pytest.raises(gl.GaborLegionError, match="shaped"):
        result.overlay(image[1:])


def test_a_result_is_saved_as_the_command_saves_it_and_replaces_one_of_its_name(image, result):
    Image.fromarray(image).save("a.png")
    commands.segment("a.png -o command --save default,geojson")
    gl.segment(image[::-1]).save("library", "a", save="default,geojson")
    result.save("library", "a", save="default,geojson")
    ours, theirs = commands.contents("library"), commands.contents("command")
    assert ours.keys() == theirs.keys()
    for file in "labels/a.tif", "overlays/a.png", "geojson/a.geojson", "regions.csv", "images.csv":
        assert ours[file] == theirs[file]

    table = pd.DataFrame(result.table("a"))
    written = pd.read_csv("command/regions.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(table, written, check_dtype=False, rtol=1e-3, atol=0.01)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_the_bands_may_lie_along_any_axis(image, result, axis):
    moved = np.moveaxis(image, 2, axis).copy()
    other = gl.segment(moved, channel_axis=axis)
    np.testing.assert_array_equal(other.labels, result.labels)
    np.testing.assert_array_equal(other.overlay(moved), result.overlay())


@pytest.mark.parametrize(
    "shape",
    [(3, 512, 512), (1, 64, 64), (3, 20, 500), (40, 200, 300), (100, 64, 64), (5, 64, 64, 3)],
)
def test_bands_first_and_stacks_are_refused(shape):
    array = np.zeros(shape, np.uint8)
    for call in gl.segment, lambda a: gl.find_classes([a]), lambda a: gl.learn_classes({"a": [a]}):
        with pytest.raises(gl.GaborLegionError, match="pages of a stack one at a time"):
            call(array)


@pytest.mark.parametrize(
    "shape", [(83, 86, 204), (100, 43, 45), (10, 20, 204), (1, 1, 3), (3, 3, 3), (2, 300, 4)]
)
def test_cubes_and_tiny_or_thin_images_have_their_bands_last(shape):
    assert gl.segment(np.ones(shape, np.uint8)).labels.shape == shape[:2]


def test_what_is_read_from_a_file_has_its_bands_last_whatever_its_shape():
    cube = np.ones((3, 40, 40), np.uint8)
    tifffile.imwrite("line.tif", cube, photometric="minisblack", planarconfig="contig")
    assert gl.segment(gl.read_image("line.tif")).labels.shape == (3, 40)
    assert gl.segment(cube, channel_axis=-1).labels.shape == (3, 40)


@pytest.mark.parametrize(("shape", "axis"), [((20, 20), 0), ((20, 20, 3), 3)])
def test_an_axis_that_the_array_lacks_is_refused(shape, axis):
    with pytest.raises(gl.GaborLegionError, match=f"channel_axis is {axis}"):
        gl.segment(np.zeros(shape), channel_axis=axis)


def test_segment_imports_nothing_that_only_files_or_tables_need():
    program = "import sys, numpy, gabor_legion as g; g.segment(numpy.eye(64)); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"pandas", "tifffile", "rasterio", "loky", "gabor_legion.batch", "gabor_legion.report"}
    assert "gabor_legion.library" in modules
    assert not heavy & {*modules}
