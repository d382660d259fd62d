"""What a second run keeps, makes again and refuses."""

import json
import os
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import gabor_legion
from gabor_legion.batch.record import Record
from tests.commands import contents, draw, names, record, rows, segment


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
        ("--classes 2", "links.classes is new"),
        ("--crop 8", "--crop is new"),
        ("--pixel-size 2um", "--pixel-size is new"),
        ("--format png", '--format was "tif", now "png"'),
        ("--shared", "--shared is new"),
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


def images_in_tables(folder="out"):
    images = [row["image"] for row in rows(f"{folder}/images.csv")]
    assert sorted({row["image"] for row in rows(f"{folder}/regions.csv")}) == images
    return images


def test_results_and_failures_outlast_their_archived_sources():
    Path("in/bad.png").write_text("no picture")
    segment(code=1)
    first = rows()
    shutil.move("in", "archive")
    draw("day2/a.png", "day2/bad.png", "day2/c.png", seed=7)
    assert "3 done, 0 kept, 0 failed" in segment("day2 -o out")
    assert images_in_tables() == ["a", "a.png", "b", "bad.png", "c"]
    assert all(
        row.items() <= {each["image"]: each for each in rows()}[row["image"]].items()
        for row in first
    )
    assert record()["inputs"]["bad"]["outcome"] == "failed"
    assert "not an image" in Path("out/report.html").read_text()
    segment("day2 -o out --overwrite")
    assert "bad" not in record()["inputs"] and len(images_in_tables()) == 5


def test_a_result_is_removed_by_deleting_its_maps():
    for file in "in/a.png", "out/labels/a.tif", "out/classes/a.tif":
        Path(file).unlink()
    segment()
    assert images_in_tables() == ["b"]


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_project_resumes_in_another_place(carry):
    draw("p/in/a.png", "p/in/b.png")
    segment("p/in -o p/out")
    carry("p", "elsewhere/q")
    draw("elsewhere/q/in/a.png", seed=5)
    assert "1 done, 1 kept" in segment("elsewhere/q/in -o elsewhere/q/out")
    segment("elsewhere/q/in -o fresh")
    assert contents("elsewhere/q/out") == contents("fresh")


def test_results_moved_beside_other_images_of_the_same_names_are_not_replaced():
    draw("other/in/a.png", seed=5)
    shutil.move("out", "other/out")
    segment("other/in -o other/out")
    assert images_in_tables("other/out") == ["a", "a.png", "b"]


def test_tables_that_the_folder_has_are_kept_up_to_date():
    draw("in/c.png", seed=2)
    segment("in -o out --save labels")
    assert images_in_tables() == ["a", "b", "c"]


def test_one_image_can_be_done_again_with_other_settings():
    assert "1 done" in segment("in/a.png -o out --classes 1 --overwrite")
    assert "1 kept" in segment("in/a.png -o out --classes 1")
    assert images_in_tables() == ["a", "b"]
    assert "b.png: links.classes is new" in segment("in -o out --classes 1", code=2)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 100)])
def test_damaged_measurements_are_made_again_and_never_cost_a_row_unasked(damage):
    whole = contents("out")
    damage(Path("out/.gabor-legion/measurements/a.msgpack"))
    assert "lose the rows of a" in segment("in/b.png -o out", code=2)
    assert "1 done, 1 kept" in segment()
    assert contents("out") == whole
    damage(Path("out/.gabor-legion/measurements/a.msgpack"))
    segment("in/b.png -o out --overwrite")
    segment("in/b.png -o out")
    assert images_in_tables() == ["b"]


def test_pages_that_a_stack_has_lost_leave_the_folder():
    pages = np.stack([gabor_legion.read_image("in/a.png")] * 3)
    for count in 3, 2:
        tifffile.imwrite("in/stack.tif", pages[:count], photometric="minisblack")
        segment()
    assert images_in_tables() == ["a", "b", "stack_p0001", "stack_p0002"]
    assert len(names()) == 4


def test_marks_and_points_are_the_users_whatever_is_overwritten():
    draw("in/out/marks/a.png")
    Path("in/out/points.csv").write_text("image,row,column,truth\n")
    theirs = contents("in/out")
    for options in "", "--shared --overwrite", "--overwrite":
        assert "2 done" in segment(f"in -o in/out {options}")
        assert theirs.items() < contents("in/out").items()
