import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

from benchmarks.mosaics import Mosaic
from benchmarks.textures import texture
from gabor_legion.cli import main
from tests.commands import contents, rows, segment

TEXTURES = "lamellae", "sand", "weave"
SCENE = Mosaic(192, 3, seed=1, textures=TEXTURES)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    (folder / "examples").mkdir()
    for name in TEXTURES:
        Image.fromarray(texture(name)[:96, :96]).save(folder / f"examples/{name}.png")
    Image.fromarray(SCENE.image).save(folder / "a.png")
    segment(f"{folder}/a.png -o {folder}/out --examples {folder}/examples --save classes")
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(taught, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(taught, tmp_path / "copy"))


def model(arguments, code=0):
    result = CliRunner().invoke(main, ["model", *shlex.split(arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def test_it_lists_the_classes_of_a_file_or_a_folder():
    assert model("out") == model("out/model.json")
    assert model("out").split() == ["class", "name", "1", "lamellae", "2", "sand", "3", "weave"]


@pytest.mark.parametrize(
    "change", ["--merge weave,1 --name 1=fibre", "--name lamellae=fibre --name 3=fibre"]
)
def test_merged_classes_are_one_class_in_maps_and_tables(change):
    printed = model(f"out {change} -o new.json")
    assert printed.split()[3:] == ["1", "fibre", "1,", "3", "2", "sand", "2"]
    segment("a.png -o merged --model new.json --save classes,images")
    expected = np.array([0, 1, 2, 1])[SCENE.classes]
    assert np.mean(tifffile.imread("merged/classes/a.tif") == expected) > 0.9
    shares = [column for column in rows("merged/images.csv")[0] if column.startswith("share_")]
    assert shares == ["share_fibre", "share_sand", "share_unknown"]


def test_a_run_s_folder_stands_for_its_model():
    segment("a.png -o again --model out --save classes")
    assert contents("again/classes") == contents("out/classes")


def test_a_class_with_no_name_is_called_by_its_new_number():
    model("out --name '1=class 1' --name '2=class 2' --name '3=class 3' -o plain.json")
    assert "class 3" not in model("plain.json --merge 1,2 -o two.json")
    assert model("two.json").split()[2:] == ["1", "class", "1", "2", "class", "2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out --name 1=a", "give a file"),
        ("out --name 4=a -o new.json", "there is no class '4'"),
        ("out --name 1=Unknown -o new.json", "cannot be called 'unknown'"),
        ("out --name 1 -o new.json", "write CLASS=NAME"),
        ("out --merge 1 -o new.json", "two or more"),
        ("out --merge 1,2 --name 1=a --name 2=b -o new.json", "also named a"),
        ("out --name 1=a -o out/model.json --overwrite", "belongs to the results"),
        ("out --name 1=a -o a.png", "add --overwrite"),
        ("examples", "examples has no model.json. A run saves one"),
        ("a.png", "a.png: it is not a sound model"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(arguments, message):
    assert message in model(arguments, code=2)
    assert not Path("new.json").exists()
