import os
import shutil
from pathlib import Path

import pytest

from tests.commands import contents, draw, names, segment


def test_hidden_and_other_files_are_passed_over():
    draw("in/a.png", "in/.hidden.png", "in/.cache/b.png", "in/__MACOSX/c.png")
    for name in "._a.tif", "Thumbs.db", "notes.txt":
        Path("in", name).write_text("no picture")
    os.mkfifo("in/pipe.png")
    Path("in/loop").symlink_to(".")
    assert "1 done, 0 kept, 0 failed" in segment()
    assert names() == ["a.tif"]


@pytest.mark.parametrize("out", ["in/results", "in"])
def test_outputs_among_the_inputs_are_not_inputs(out):
    draw("in/a.png", "in/labels/b.png")
    assert "2 done, 0 kept" in segment(f"in -o {out}")
    assert "0 done, 2 kept" in segment(f"in -o {out}")
    assert "2 done, 0 kept" in segment("in -o elsewhere")


def test_a_file_that_is_named_outright_may_have_any_suffix():
    draw("a.png")
    shutil.move("a.png", "frame.001")
    segment("frame.001 -o out --save labels")
    assert names() == ["frame.tif"]


def test_finding_no_image_is_a_wrong_call_that_leaves_nothing():
    Path("in").mkdir()
    Path("in/notes.txt").write_text("")
    assert "no image found in in." in segment(code=2)
    assert "does not exist" in segment("absent -o out", code=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("inputs", [".", "a.png labels/a.tif", "a.png --mask labels/a.tif"])
def test_an_input_is_never_overwritten(inputs):
    draw("a.png", "labels/a.tif")
    before = contents(".")
    assert "labels/a.tif is an input" in segment(f"{inputs} -o . --overwrite", code=2)
    assert contents(".") == before
