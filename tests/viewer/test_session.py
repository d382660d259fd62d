"""The server's side of looking, correcting and applying."""

import io
import shlex
import shutil
import subprocess
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from gabor_legion.batch.resources import Resources
from gabor_legion.cli import main
from gabor_legion.viewer.edits import Stroke
from gabor_legion.viewer.session import Session
from tests.commands import COMMAND, contents, rows, segment, started
from tests.viewing import (
    INTERIORS,
    THIRDS,
    WHOLE,
    Client,
    classes_of_textures,
    picture,
    saved,
    serving,
)


def shown(encoded):
    return np.asarray(Image.open(io.BytesIO(encoded))).astype(float)


def teach_three_classes(viewer):
    viewer.edit("start", found=False)
    viewer.edit("add")
    for k, column in enumerate(THIRDS, 1):
        viewer.stroke(f"class {k}", column)


def test_it_shows_the_pixels_the_saved_classes_and_each_region_s_row(viewer):
    np.testing.assert_array_equal(viewer.numbers("classes"), saved("out/classes/a.tif"))
    pixels = shown(viewer.get("pixels", image="a", **WHOLE))
    assert np.corrcoef(pixels.ravel(), picture(0).ravel())[0, 1] > 0.999
    at = viewer.get("pixel", image="a", row=40, column=150)
    label = str(saved("out/labels/a.tif")[40, 150])
    [row] = (
        each for each in rows("out/regions.csv") if (each["image"], each["label"]) == ("a", label)
    )
    assert at["values"] == [picture(0)[40, 150]]
    assert at["region"]["perimeter"] == pytest.approx(float(row["perimeter"]), rel=1e-3)
    surround = shown(viewer.get("surround", image="a", row=2, column=190, reach=5))
    np.testing.assert_array_equal(surround[3:, :7], pixels[:8, 185:])
    assert not surround[:3].any()


def test_bands_and_contrast_can_be_chosen(project):
    ramp = np.tile(np.linspace(0, 1, 192), (96, 1))
    np.save("bands.npy", np.dstack([picture(0), ramp, picture(1), 1 - ramp, picture(2)]))
    segment("bands.npy -o five --save labels,regions -j 1")
    with serving("five") as viewer:
        colour = shown(viewer.get("pixels", image="bands", bands="1,0,3", **WHOLE))
        hard = shown(viewer.get("pixels", image="bands", bands="1", black=0.5, **WHOLE))
        assert viewer.numbers("classes", "bands").all()
    np.testing.assert_allclose(colour[..., ::2], 255 * np.dstack([ramp, 1 - ramp]), atol=2)
    np.testing.assert_allclose(hard, 255 * (2 * ramp - 1).clip(0), atol=3)


def test_in_the_oscillators_turns_one_region_is_active_at_a_time(viewer):
    firing = viewer.get("firing", image="a", **WHOLE)
    assert firing["count"] == saved("out/labels/a.tif").max()
    active = np.array([group["x"] for group in firing["groups"]]) > 0
    np.testing.assert_array_equal(active, np.eye(len(active)))


@pytest.mark.parametrize("out", ["out", "own"])
def test_a_stroke_changes_its_texture_in_every_image_and_no_other(project, out):
    with serving(out) as viewer:
        found = classes_of_textures(viewer.numbers("classes"))
        assert set(found) == {1, 2}
        viewer.edit("add")
        # A texture gets the class that it has, the other one that was found, or the new one.
        for texture, k in product(range(3), (1, 2, 3)):
            viewer.stroke(f"class {k}", THIRDS[texture])
            expected = [*found[:texture], k, *found[texture + 1 :]]
            for name in "ab":
                shown_classes = viewer.numbers("classes", name)
                now = classes_of_textures(shown_classes)
                if found.count(found[texture]) == 1 and now[texture] is None:
                    # A stroke splits a class, so one that is a single texture follows only in part.
                    assert np.mean(shown_classes[INTERIORS[texture]] == k) > 0.4
                    now[texture] = k
                assert now == expected
            viewer.post("undo")
        assert classes_of_textures(viewer.numbers("classes")) == found


@pytest.mark.parametrize("out", ["out", "own"])
def test_a_stroke_corrects_the_classes_found_and_apply_gives_what_was_shown(project, out):
    with serving(out) as viewer:
        left, _, right = classes_of_textures(viewer.numbers("classes"))
        viewer.edit("add")
        assert viewer.stroke("class 3", THIRDS[1])["pending"]
        previews = {name: viewer.numbers("classes", name) for name in "ab"}
        for preview in previews.values():
            assert classes_of_textures(preview) == [left, 3, right]
        words = shlex.split(viewer.get("command"))
        assert not viewer.apply()["pending"]
    words[words.index("-o") + 1] = "again"
    segment(shlex.join([*words[2:], "-j1", "--save=classes"]))
    for name, preview in previews.items():
        np.testing.assert_array_equal(saved(f"{out}/classes/{name}.tif"), preview)
    assert contents("again/classes") == contents(f"{out}/classes")
    with serving(out) as viewer:
        assert not viewer.get("status")["pending"]
        viewer.stroke("class 3", THIRDS[1], viewed="b")
    with serving(out) as viewer:
        assert viewer.get("status")["pending"]


def test_from_marks_alone_apply_is_segment_with_marks(viewer):
    viewer.edit("start", found=False)
    assert "two classes" in viewer.get("classes", 400, image="a", **WHOLE)
    teach_three_classes(viewer)
    preview = viewer.numbers("classes", "b")
    assert classes_of_textures(preview) == [1, 2, 3]
    viewer.apply()
    segment("in -o again --marks out/marks --save classes -j 1")
    assert contents("again/classes") == contents("out/classes")
    np.testing.assert_array_equal(saved("out/classes/b.tif"), preview)


def test_a_click_marks_just_the_region_under_it(viewer):
    labels = saved("out/labels/a.tif")
    viewer.edit("fill", name="class 2", row=5, column=5)
    np.testing.assert_array_equal(viewer.numbers("marks"), 2 * (labels == labels[5, 5]))


def test_naming_and_merging_need_no_marks(viewer):
    viewer.edit("rename", name="class 2", to="pore")
    assert viewer.edit("rename", name="class 1", to="pore")["names"] == ["pore"]
    viewer.apply()
    assert [float(row["share_pore"]) for row in rows("out/images.csv")] == [1, 1]


def test_stopping_apply_leaves_the_results_as_they_were(project):
    before = contents("out/classes")
    with closing(Session(Path("out").absolute(), Resources(jobs=1))) as session:
        session.edit(Stroke("a", "class 2", [(5, 5)], 3))
        session.apply()
    assert session.is_pending
    assert "Stopped" in session.applying.outcome
    assert contents("out/classes") == before


def test_a_second_viewer_and_an_overwrite_lose_nothing(viewer):
    with serving("out") as second:
        viewer.stroke("class 1", THIRDS[0])
        second.stroke("class 2", THIRDS[2])
    files = contents("out/marks")
    segment("in -o out --overwrite -j 1")
    assert contents("out/marks") == files
    assert viewer.get("status")["pending"]
    assert viewer.numbers("marks")[48, list(THIRDS)].tolist() == [1, 0, 2]


def test_marks_that_the_run_was_made_with_are_added_to(viewer):
    teach_three_classes(viewer)
    shutil.move("out/marks", "strokes")
    segment("in -o taught --marks strokes -j 1")
    files = contents("strokes")
    with serving("taught") as taught:
        assert not taught.get("status")["pending"]
        taught.stroke("class 1", THIRDS[0], viewed="b")
    assert sorted(contents("taught/marks")) == ["a.tif", "b.tif", "classes.csv"]
    assert contents("strokes") == files


def test_marks_that_cannot_be_read_are_left_alone(project):
    Path("out/marks").mkdir()
    Path("out/marks/a.tif").write_text("cut short")
    with serving("out") as viewer:
        assert "a.tif" in viewer.stroke("class 1", 5, code=400)
        assert viewer.numbers("classes").all()
    assert contents("out/marks") == {"a.tif": b"cut short"}


def test_a_source_that_is_gone_spoils_only_its_own_image(project):
    Path("in/b.png").unlink()
    with serving("out") as viewer:
        assert "b.png" in viewer.get("image", 400, image="b")
        left, _, right = classes_of_textures(viewer.numbers("classes"))
        viewer.edit("add")
        viewer.stroke("class 3", THIRDS[1])
        assert classes_of_textures(viewer.numbers("classes")) == [left, 3, right]


def test_the_command_starts_a_run_and_its_marks_survive_a_kill(project):
    Path("in/broken.png").write_text("not a picture")
    arguments = "in -o new --shared -j 1 --no-browser"
    with started(arguments, (*COMMAND, "view"), stdout=subprocess.PIPE) as process:
        Client(process.stdout.readline().strip()).stroke("class 1", 100)
        process.kill()
    assert np.flatnonzero(saved("new/marks/a.tif")[48]).tolist() == [98, 99, 100, 101, 102]


def test_wrong_calls_get_a_message(viewer):
    port = viewer.address.split(":")[2].partition("/")[0]
    calls = {"in": "add -o OUT", "nowhere": "holds no results", f"out --port {port}": "--port"}
    for arguments, message in calls.items():
        result = CliRunner().invoke(main, ["view", *arguments.split()], catch_exceptions=False)
        assert (result.exit_code, message in result.output) == (2, True)
