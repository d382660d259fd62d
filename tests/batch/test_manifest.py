"""What a second run keeps, makes again and refuses."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from PIL import Image

from gabor_legion.batch.record import Record
from tests.commands import contents, draw, names, record, segment


@pytest.fixture(autouse=True)
def first_run(in_scratch_folder):
    draw("in/a.png", "in/b.png")
    assert "2 done, 0 kept, 0 failed" in segment()


def times():
    return {name: Path("out", name).stat().st_mtime_ns for name in contents("out")}


def test_the_record_lists_each_outcome_with_its_time_and_settings():
    Path("in/bad.png").write_text("no picture")
    segment(code=1)
    run = record()
    assert (run["format"], run["version"]) == ("gabor-legion run record", 1)
    outcomes = {name: entry["outcome"] for name, entry in run["inputs"].items()}
    assert outcomes == {"a": "done", "b": "done", "bad": "failed"}
    assert "not an image" in run["inputs"]["bad"]["cause"]
    entry = run["inputs"]["a"]
    assert entry["seconds"] > 0 and datetime.fromisoformat(entry["finished"]).tzinfo
    assert run["settings"][entry["settings"]]["links"]["method"] == "adaptive"
    listed = [file for entry in run["inputs"].values() for file in entry.get("files", [])]
    assert sorted([*listed, *run["summaries"]]) == names("out")


def test_the_same_command_again_touches_nothing():
    before = times()
    Path("in/a.png").touch()
    assert "0 done, 2 kept" in segment("in -o out --jobs 1 --memory 2GB")
    assert times() == before


def test_results_follow_a_folder_that_has_moved():
    shutil.move("in", "moved")
    assert "0 done, 2 kept" in segment("moved -o out")
    assert len(Path("out/images.csv").read_text().splitlines()) == 3


def test_only_a_changed_file_is_done_again():
    draw("in/a.png", seed=5)
    assert "1 done, 1 kept" in segment()
    segment("in -o fresh")
    assert contents("out") == contents("fresh")


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_only_a_missing_output_is_made_again(lose):
    whole, before = contents("out"), times()
    lose(Path("out/overlays/b.png"))
    assert "1 done, 1 kept" in segment()
    assert contents("out") == whole
    assert [name for name, time in times().items() if time != before[name]] == ["overlays/b.png"]


def test_more_outputs_and_more_inputs_join_those_there():
    assert "2 done" in segment("in -o out --save geojson")
    assert "0 done, 2 kept" in segment("in -o out --save default,geojson")
    draw("in/c.png", seed=2)
    assert "1 done" in segment("in/c.png -o out")
    rows = Path("out/images.csv").read_text().splitlines()[1:]
    assert [row.partition(",")[0] for row in rows] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("--set legion.seed=7", "legion.seed was 0, now 7"),
        ("--classes 2", "links.classes was null, now 2"),
        ("--crop 8", "crop was null"),
        ("--pixel-size 2um", "pixel_size was null"),
        ("--format png", 'format was "tif", now "png"'),
        ("--shared", "shared was null"),
    ],
)
def test_other_settings_are_refused_unless_told_to_overwrite(change, named):
    before = times(), record()
    assert named in segment(f"in -o out {change}", code=2)
    assert (times(), record()) == before
    assert "2 done" in segment(f"in -o out {change} --overwrite")
    segment(f"in -o fresh {change}")
    assert contents("out") == contents("fresh")


def test_a_changed_mask_is_a_changed_input():
    mask = Image.new("L", (64, 64), 255)
    mask.save("mask.png")
    segment("in -o masked --mask mask.png")
    mask.paste(0, (0, 0, 16, 16))
    mask.save("mask.png")
    assert "2 done" in segment("in -o masked --mask mask.png")


@pytest.mark.parametrize("name", ["labels/a.tif", "report.html", "config.yaml", "run.json"])
def test_a_file_that_the_tool_did_not_write_is_in_the_way(name):
    Path("theirs/labels").mkdir(parents=True)
    Path("theirs", name).write_text("a week's work")
    assert f"{name} would be replaced" in segment("in -o theirs", code=2)
    assert [path.read_text() for path in Path("theirs").rglob("*.*")] == ["a week's work"]
    segment("in -o theirs --overwrite")
    assert contents("theirs") == contents("out")


def test_an_output_that_someone_has_edited_is_never_lost():
    Path("out/labels/a.tif").write_text("corrected")
    assert "2 kept" in segment()
    draw("in/a.png", seed=5)
    assert "labels/a.tif would be replaced" in segment(code=2)
    assert Path("out/labels/a.tif").read_text() == "corrected"


def test_results_outlast_a_file_that_is_unreadable_for_a_while():
    whole, picture = contents("out"), Path("in/a.png").read_bytes()
    Path("in/a.png").write_bytes(b"")
    segment(code=1)
    Path("in/a.png").write_bytes(picture)
    assert "0 done, 2 kept" in segment()
    assert contents("out") == whole


def test_a_record_of_version_1_still_opens():
    stored = Record(Path(__file__).with_name("run-version-1.json"))
    assert stored.contents.inputs["five-regions"].outcome == "done"
    assert "labels/five-regions.tif" in stored.contents.files()


def test_a_record_from_a_later_release_is_left_alone():
    Path("out/run.json").write_text(json.dumps(record() | {"version": 2}))
    assert "newer gabor-legion" in segment("in -o out --overwrite", code=2)
    assert record()["version"] == 2
