"""A folder that release 0.1.0 wrote, with `segment old -o run --shared --save classes,tables`."""

import json
import shutil
from pathlib import Path

import pytest

from gabor_legion.batch.results import open_run
from tests.commands import contents, draw, rows, segment

SAVE = "--save classes,tables"


@pytest.fixture(autouse=True)
def stored(in_scratch_folder):
    shutil.copytree(Path(__file__).with_name("release-0.1.0"), ".", dirs_exist_ok=True)
    return rows("run/images.csv"), rows("run/regions.csv"), contents("run/classes")


def is_whole(stored):
    images, regions, maps = stored
    now = rows("run/images.csv") + rows("run/regions.csv")
    has_rows = all(any(old.items() <= new.items() for new in now) for old in images + regions)
    return has_rows and maps.items() <= contents("run/classes").items()


def test_it_opens(stored):
    run = open_run("run")
    assert [result.name for result in run.results] == ["a", "b"]
    assert run.class_names == [*run.model.names, "unknown"]
    assert run.request.shared and run.request.save == ("classes", "regions", "images")
    assert run.results[0].measurements().region_count == int(stored[0][0]["regions"])


def test_the_same_command_keeps_its_results_until_told_to_overwrite(stored):
    model = Path("run/model.json").read_bytes()
    printed = segment(f"old -o run --shared {SAVE}")
    assert "0 done, 2 kept" in printed and "earlier release are kept for a and b." in printed
    assert "without labels" in segment("old -o run --shared --save labels")
    assert is_whole(stored) and Path("run/model.json").read_bytes() == model
    assert "2 done" in segment(f"old -o run --shared {SAVE} --overwrite")
    segment(f"old -o fresh --shared {SAVE}")
    assert contents("run") == contents("fresh")


@pytest.mark.parametrize("inputs", ["new", "old new/c.png"])
def test_its_model_adds_images(stored, inputs):
    draw("new/c.png")
    assert "1 done" in segment(f"{inputs} -o run --model run/model.json")
    assert "report.html leaves out a and b" in Path("run/report.html").read_text()
    assert is_whole(stored) and len(rows("run/images.csv")) == 3


def test_other_shared_classes_do_not_displace_its_results(stored):
    draw("new/c.png")
    assert "--model" in segment(f"new -o run --shared {SAVE}", code=2)
    assert is_whole(stored)


def test_a_model_with_a_negative_covariance_is_refused_by_name():
    model = json.loads(Path("run/model.json").read_text())
    first = model["classes"][0]
    first["covariance"] = [[-entry for entry in row] for row in first["covariance"]]
    Path("negative.json").write_text(json.dumps(model))
    assert "Error: negative.json: " in segment("old -o out --model negative.json", code=2)
    assert not Path("out").exists()
