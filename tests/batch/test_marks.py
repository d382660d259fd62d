"""`segment --marks`, on three mosaics of which two are marked."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from benchmarks.mosaics import Mosaic
from tests.commands import contents, record, rows, segment

PAIRS = {"a": ("weave", "sand"), "b": ("sand", "lamellae"), "c": ("lamellae", "weave")}
NUMBERS = {"sand": 1, "lamellae": 2, "weave": 3}
COMMAND = "in -o out --marks marks --save classes,images"


def mosaic(name):
    return Mosaic(160, 2, seed=ord(name), textures=PAIRS[name])


def truth(name):
    return np.array([0, *(NUMBERS[kind] for kind in PAIRS[name])], np.uint8)[mosaic(name).classes]


def strokes(name):
    """Every sixteenth row of the truth, away from its borders."""
    classes = truth(name)
    inside = ndimage.minimum_filter(classes, 17) == ndimage.maximum_filter(classes, 17)
    return classes * (inside & (np.arange(len(classes))[:, None] % 16 < 2))


def mark(name, classes, folder="marks"):
    Path(folder).mkdir(exist_ok=True, parents=True)
    Image.fromarray(classes).save(f"{folder}/{name}.png")


def classes_of(name, out="out"):
    return tifffile.imread(f"{out}/classes/{name}.tif")


@pytest.fixture(autouse=True)
def inputs(in_scratch_folder):
    Path("in").mkdir()
    for name in PAIRS:
        Image.fromarray(mosaic(name).image).save(f"in/{name}.png")
    for name in "ab":
        mark(name, strokes(name))


def test_marks_on_some_images_label_all_and_their_model_labels_more():
    segment(COMMAND)
    for name in PAIRS:
        assert np.mean(classes_of(name) == truth(name)) > 0.9
    assert {row["by"] for row in rows()} == {"marks"}
    marked = record()["inputs"]["a"]["findings"]["marked"]
    assert marked[:3] == np.bincount(strokes("a").ravel())[1:].tolist()
    segment("in/c.png -o applied --model out/model.json --save classes")
    assert np.array_equal(classes_of("c", "applied"), classes_of("c"))


def test_a_run_resumes_and_is_redone_when_the_marks_change():
    segment(COMMAND)
    whole = contents("out")
    Path("out/classes/a.tif").unlink()
    printed = segment(COMMAND)
    assert "1 done, 2 kept" in printed and "Learnt" not in printed
    assert contents("out") == whole
    changed = strokes("a")
    changed[4:7, 4:7] = NUMBERS["lamellae"]
    mark("a", changed)
    assert "3 done" in segment(COMMAND)
    assert np.array_equal(classes_of("a")[changed > 0], changed[changed > 0])
    segment(COMMAND.replace("out", "fresh") + " --jobs 1")
    assert contents("out") == contents("fresh")


def test_tiles_give_the_same_classes():
    segment(COMMAND)
    segment(COMMAND.replace("out", "tiled") + " --tile-size 96")
    for name in PAIRS:
        assert np.mean(classes_of(name, "tiled") == classes_of(name)) > 0.999


def test_only_marks_that_are_meant_for_a_folder_replace_its_results_unasked():
    segment("in -o out --classes 2 --save classes")
    assert "--marks is new" in segment(COMMAND, code=2)
    shutil.move("marks", "out/marks")
    theirs = contents("out/marks")
    assert "3 done" in segment("in -o out --marks out/marks --save classes")
    assert contents("out/marks") == theirs


def test_marks_correct_the_folders_own_model_once():
    Path("marks/b.png").unlink()
    mark("a", (strokes("a") + 1) // 2)  # Sand is 1 and weave 2; nothing teaches lamellae yet.
    segment(COMMAND)
    mark("b", 3 * (strokes("b") == NUMBERS["lamellae"]).astype(np.uint8), "more")
    correct = "in -o out --model out/model.json --marks more --save classes,images"
    assert "3 done" in segment(correct)
    for name in PAIRS:
        assert np.mean(np.array([0, 1, 3, 2, 0])[classes_of(name)] == truth(name)) > 0.9
    model = Path("out/model.json").read_bytes()
    assert "0 done, 3 kept" in segment(correct)
    assert Path("out/model.json").read_bytes() == model


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: mark("a", strokes("a")[:100]), "marks/a.png: it is 160 x 100 pixels"),
        (lambda: mark("d", strokes("a")), "marks/d.png: no input image"),
        (lambda: Path("in/a.png").write_bytes(Path("in/a.png").read_bytes()[:900]), "a.png: dam"),
    ],
)
def test_marks_that_cannot_be_used_are_refused_and_change_nothing(spoil, message):
    segment(COMMAND)
    whole = contents("out"), record()
    spoil()
    assert message in segment(COMMAND, code=2).partition("Error")[2]
    assert (contents("out"), record()) == whole


def test_the_last_lines_and_the_report_say_what_is_degenerate():
    Path("marks/b.png").unlink()
    mark("a", (strokes("a") + 1) // 2)
    Path("marks/classes.csv").write_text("value,name\n1,sand\n2,weave\n")
    assert "unknown" not in segment("in/a.png -o out --marks marks --save classes")
    Image.fromarray(np.tile(np.uint8([0, 255]).repeat(12), (160, 7))).save("bars.png")
    printed = segment("bars.png -o other --model out/model.json --save report")
    for told in printed, Path("other/report.html").read_text():
        assert "Most of bars is unknown" in told
        assert "No pixel of any image was given to sand and weave." in told
