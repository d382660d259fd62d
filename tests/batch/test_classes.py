from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest
import tifffile
from PIL import Image

from benchmarks.mosaics import Mosaic
from benchmarks.textures import texture
from gabor_legion.batch.results import open_run
from tests.commands import contents, record, rows, segment

PAIRS = {"a": ("weave", "sand"), "b": ("sand", "lamellae"), "c": ("lamellae", "weave")}


def mosaic(name):
    return Mosaic(256, 2, seed=ord(name), textures=PAIRS[name])


@pytest.fixture(autouse=True)
def inputs(in_scratch_folder):
    Path("in").mkdir()
    for name in PAIRS:
        Image.fromarray(mosaic(name).image).save(f"in/{name}.png")


def numbers(folder):
    """The classes that each texture has in the images."""
    found = {}
    for name, pair in PAIRS.items():
        classes = tifffile.imread(f"{folder}/classes/{name}.tif")
        for index, kind in enumerate(pair, 1):
            commonest = np.bincount(classes[mosaic(name).classes == index]).argmax()
            found.setdefault(kind, set()).add(int(commonest))
    return found


def test_shared_classes_have_one_numbering_in_any_order_of_files():
    segment("in -o out --shared")
    assert sorted(map(tuple, numbers("out").values())) == [(1,), (2,), (3,)]
    segment("in/c.png in/a.png in/b.png -o again --shared --jobs 1")
    assert contents("again") == contents("out")


def test_a_saved_model_gives_the_same_classes():
    segment("in -o out --shared --save classes")
    segment("in -o applied --model out/model.json --save classes")
    assert contents("applied") == contents("out") | {"config.yaml": ANY}


def test_settings_that_a_model_overrules_are_named():
    segment("in -o out --shared --save classes -c any-angle")
    again = "in/a.png -o applied --model out/model.json --save classes --overwrite"
    assert "not used" not in segment(f"{again} -c out/config.yaml")
    assert "--classes is not used" in segment(f"{again} --classes 40")
    assert "bank settings are not used" in segment(f"{again} --set bank.orientations=4")


def test_a_shared_run_resumes_with_its_model_and_starts_over_for_other_inputs():
    segment("in -o out --shared --save classes")
    whole = contents("out")
    Path("out/classes/b.tif").unlink()
    printed = segment("in -o out --shared --save classes")
    assert "1 done, 2 kept" in printed and "Found" not in printed
    assert contents("out") == whole
    assert "shared among other images" in segment("in/a.png -o out --shared", code=2)
    Image.fromarray(texture("dots")[:256, :256]).save("in/d.png")
    assert "4 done" in segment("in -o out --shared --save classes")
    assert len(open_run("out").model.names) == 4


def test_a_bad_file_does_not_stop_a_shared_run():
    Path("in/cut.png").write_bytes(Path("in/a.png").read_bytes()[:900])
    assert "3 done, 0 kept, 1 failed" in segment("in -o out --shared --save classes", code=1)


def test_examples_name_the_classes_and_the_rest_is_unknown():
    Path("in/examples/grit").mkdir(parents=True)
    Image.fromarray(texture("weave")[:96, :96]).save("in/examples/cloth.png")
    Image.fromarray(texture("sand")[:96, :96]).save("in/examples/grit/1.png")
    assert "3 done" in segment("in -o out --examples in/examples --save classes,regions")
    assert numbers("out") == {"weave": {1}, "sand": {2}, "lamellae": {3}}
    named = {row["class"]: row["class_name"] for row in rows("out/regions.csv")}
    assert named == {"1": "cloth", "2": "grit", "3": "unknown"}


def test_a_refused_run_names_the_file_and_leaves_the_folder_whole():
    segment("in -o out --shared")
    whole = contents("out"), record()
    bands = np.random.default_rng(0).integers(256, size=(64, 64, 4), dtype=np.uint8)
    np.save("in/four.npy", bands)
    assert "four.npy" in segment("in -o out --shared", code=2).partition("Error")[2]
    assert (contents("out"), record()) == whole


def test_a_model_that_fits_no_input_replaces_nothing():
    segment("in -o out --shared --save classes,images")
    whole = contents("out")
    np.save("five.npy", np.random.default_rng(0).random((64, 64, 5)))
    segment("five.npy -o other --shared --save classes")
    printed = segment("in -o out --model other/model.json --overwrite --save classes", code=1)
    assert "keeps its earlier results" in printed
    assert contents("out") == whole


def test_a_folder_never_holds_two_numberings():
    command = "in -o out --shared --save classes,images"
    segment(command)
    Path("in/c.png").unlink()
    assert "c.png" in segment(command, code=2)
    assert "results of c are removed" in segment(f"{command} --overwrite")
    assert "0 done, 2 kept" in segment(command)
    segment("in -o fresh --shared --save classes,images")
    assert contents("out") == contents("fresh")


def test_the_folders_own_model_adds_images_to_it():
    segment("in/a.png in/b.png -o out --shared --classes 3 --save classes,images")
    first, maps = rows(), contents("out/classes")
    assert "1 done, 2 kept" in segment("in -o out --model out/model.json --save classes,images")
    assert rows()[:2] == first and len(rows()) == 3
    assert maps.items() < contents("out/classes").items()
    printed = segment("in/a.png in/b.png -o out --shared --classes 3 --save classes,images")
    assert "0 done, 2 kept" in printed and len(rows()) == 3
