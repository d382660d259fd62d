"""Large pictures, whose parts go to the workers, and tiny ones, which go there together."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import gabor_legion
from benchmarks.mosaics import Mosaic
from gabor_legion.batch import Task, resources, runner
from gabor_legion.batch.worker import attempt_all
from gabor_legion.io.images import open_image
from tests.commands import contents, names, segment
from tests.image_files import UTM_33_NORTH

SCENE = Mosaic((300, 900), 4, seed=1).image


@pytest.fixture(scope="module")
def in_one_piece():
    return gabor_legion.segment(SCENE).labels


@pytest.mark.parametrize("layout", [{"tile": (128, 128)}, {"compression": "lzw"}])
def test_tiles_give_the_same_labels_as_a_geotiff_with_overviews(in_one_piece, layout):
    tifffile.imwrite("a.tif", SCENE, extratags=UTM_33_NORTH, **layout)
    segment("a.tif -o out --tile-size 256")
    with tifffile.TiffFile("out/labels/a.tif") as tiff:
        assert np.mean(tiff.asarray() == in_one_piece) > 0.999
        assert not tiff.pages.first.is_tiled  # Plain ImageJ would refuse it.
        assert [page.shape for page in tiff.pages] == [(300, 900), (150, 450), (75, 225)]
    assert open_image("out/classes/a.tif")[0].georeference.authority == ("EPSG", "32633")
    assert names("out/.gabor-legion") == ["measurements/a.msgpack"]


def test_tiles_come_by_themselves_and_keep_the_gaps(monkeypatch):
    monkeypatch.setattr(resources, "MAX_WHOLE_PIXELS", 500**2)
    gaps = np.zeros(SCENE.shape, bool)
    gaps[100:200, 490:530] = True
    Image.fromarray(np.dstack([SCENE, ~gaps * np.uint8(255)])).save("a.png")
    assert "tiles of" in segment("a.png -o out --save labels -v")
    assert np.array_equal(tifffile.imread("out/labels/a.tif") == 0, gaps)


def test_threads_give_the_files_of_one_core(monkeypatch):
    monkeypatch.setattr(runner, "_THREADED_PIXELS", 500**2)
    tifffile.imwrite("a.tif", SCENE)
    segment("a.tif -o one --jobs 1")
    assert "Workers: 1, with up to 3 threads each." in segment("a.tif -o three --jobs 3 -v")
    assert contents("three") == contents("one")


def test_a_damaged_tile_fails_its_picture_only():
    tifffile.imwrite("a.tif", SCENE, tile=(128, 128), compression="zlib")
    Path("cut.tif").write_bytes(Path("a.tif").read_bytes()[:-500])
    assert "cut.tif: damaged" in segment(". -o out --save labels --tile-size 256", code=1)
    assert names() == ["a.tif"]


def test_pictures_take_their_steps_in_turn_and_a_failure_ends_only_its_own():
    taken = []

    def work(task):
        for step in range(len(task.draft)):
            taken.append(task.draft[step])
            yield 1 / (task.draft[step] != "!")
        return task.draft.upper()

    outcomes = attempt_all(work, [Task(None, draft=steps) for steps in ("abc", "d!e", "f")])
    assert "".join(taken) == "adfb!c"
    assert [outcome.value for outcome in outcomes] == ["ABC", None, "F"]
    assert isinstance(outcomes[1].error, ZeroDivisionError)


def test_many_tiny_pictures_give_the_files_that_they_give_one_by_one(monkeypatch):
    Path("in").mkdir()
    for number in range(6):
        tifffile.imwrite(f"in/{number}.tif", SCENE[:40, 150 * number :][:, :48])
    Path("in/empty.tif").touch()
    segment("in -o single --jobs 2", code=1)
    monkeypatch.setattr(runner, "_MANY_FILES", 2)
    monkeypatch.setattr(runner, "_CHUNKS_PER_WORKER", 1)
    assert "empty.tif: the file is empty" in segment("in -o together --jobs 2", code=1)
    assert contents("together") == contents("single")
