"""A folder as Python programs read, repeat and add to it."""

import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import gabor_legion
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.batch import Resources
from gabor_legion.batch.results import open_run
from gabor_legion.batch.saving import save_result
from gabor_legion.batch.segment import segment_folder
from gabor_legion.batch.summaries import rewrite_report
from gabor_legion.errors import InputError, UsageError
from tests.commands import contents, draw, rows, segment

OPTIONS = "--mask masks --crop top=4,bottom=8 --pixel-size 2um --classes 2 --save default,geojson"


@pytest.fixture
def project():
    draw("p/in/a.png", "p/in/deep/b.png")
    for name in "a", "deep/b":
        Path("p/masks", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.tri(64, k=40, dtype=bool)).save(f"p/masks/{name}.png")
    segment(f"p/in -o p/out {OPTIONS.replace('masks', 'p/masks')}")


def test_a_moved_folder_gives_its_results_with_their_pages_as_they_were_read(project):
    shutil.move("p", "moved")
    before = contents("moved")
    run = open_run("moved/out")
    assert [result.name for result in run.results] == ["a", "deep/b"]
    assert (run.config.links.classes, run.model, run.class_names) == (2, None, None)
    for result in run.results:
        labels, page = tifffile.imread(result.files["labels"]), result.page()
        assert np.array_equal(page.read()[1], labels > 0) and page.pixel_size.x == 2
        assert result.measurements().region_count == labels.max()
    assert contents("moved") == before
    Path("moved/in/a.png").unlink()
    with pytest.raises(InputError, match="no longer there"):
        run.results[0].page()
    with pytest.raises(UsageError, match="holds no results"):
        open_run("moved/in")


def test_the_command_of_a_folder_repeats_it(project):
    shutil.move("p", "moved")
    segment(shlex.join(open_run("moved/out").request.command(Path("again"))[2:]))
    assert contents("again") == contents("moved/out")


def test_a_thread_can_run_a_folder_and_follow_its_progress(project):
    told = []
    request = replace(open_run("p/out").request, save=["labels"])
    with ThreadPoolExecutor(1) as thread:
        arguments = request, Path("again"), Resources(jobs=1)
        run = thread.submit(segment_folder, *arguments, progress=lambda *step: told.append(step))
    assert run.result() == []
    assert told == [("Images", 0, 2), ("Images", 1, 2), ("Images", 2, 2)]
    assert contents("again/labels") == contents("p/out/labels")


def test_rewriting_the_report_leaves_the_folder_as_the_command_would(project):
    Path("p/out/labels/a.tif").unlink()
    Path("p/out/classes/a.tif").unlink()
    before = Path("p/out/report.html").read_text()
    rewrite_report(Path("p/out"))
    after = Path("p/out/report.html").read_text()
    assert "previews/a.jpg" in before and "previews/a.jpg" not in after and "deep/b" in after
    assert "1 done, 1 kept" in segment(f"p/in -o p/out {OPTIONS.replace('masks', 'p/masks')}")


def save(name, file, out="saved", **options):
    image = gabor_legion.read_image(file)
    result = gabor_legion.segment(image)
    save_result(result, ArraySource(image), out, name, config=result.config, **options)


def test_saved_results_add_up_to_the_folder_that_the_command_writes():
    draw("in/a.png", "in/b.png")
    segment()
    save("b", "in/a.png")
    save("a", "in/a.png")
    save("b", "in/b.png")
    assert contents("saved") == contents("out")
    with pytest.raises(UsageError, match=r"a\.png under the name a"):
        save("a", "in/b.png", "out")
    with pytest.raises(UsageError, match="the name is"):
        save("../a", "in/b.png")
    save("c", "in/b.png", "out")
    assert [row["image"] for row in rows()] == ["a", "b", "c"]
