import os
import random
import unicodedata
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
import tifffile

from gabor_legion.batch.names import assign_names, below_common_folder, page_names
from tests.commands import draw, names, record, segment


@pytest.mark.parametrize(
    "expected",
    [
        {"a.png": "a", "b.tif": "b"},
        {"a.png": "a.png", "a.tif": "a.tif", "b.png": "b"},
        {"x/a.tif": "x/a", "y/a.tif": "y/a"},
        {"s.1.tif": "s.1", "s.2.tif": "s.2"},
        {"a.png": "a.png", "A.tif": "A.tif"},
        {"a.png": "a.png", "a.tif/b.png": "a.tif/b"},
        {"zellkern ü 100%.png": "zellkern ü 100%"},
    ],
)
def test_each_input_has_an_output_of_its_own(expected):
    draw(*(f"in/{file}" for file in expected))
    segment("in -o out --save labels")
    assert names() == sorted(f"{name}.tif" for name in expected.values())
    sources = {entry["source"]: name for name, entry in record()["inputs"].items()}
    assert sources == {str(Path("in", file).absolute()): name for file, name in expected.items()}


def test_names_start_below_the_common_folder_of_files_and_folders():
    draw("in/x/a.png", "in/y/deep/b.png", "in/y/deep/c.png")
    segment("in/x/a.png in/y in/y/deep/c.png -o out --save labels")
    assert names() == ["x/a.tif", "y/deep/b.tif", "y/deep/c.tif"]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("c:/DATA/y/a.png", ["x/a.png", "y/a.png"]),
        ("D:/data/x/a.png", ["C/data/x/a.png", "D/data/x/a.png"]),
        ("//lab/scans/a.png", ["C/data/x/a.png", "lab/scans/a.png"]),
    ],
)
def test_inputs_may_lie_on_two_drives_of_windows(other, expected):
    files = [PureWindowsPath("C:/data/x/a.png"), PureWindowsPath(other)]
    assert below_common_folder(files, [file.parent for file in files]) == expected


def test_a_page_does_not_take_the_name_of_a_file():
    draw("in/other.png", "in/stack_p0001.png")
    for name in "stack", "film":
        tifffile.imwrite(f"in/{name}.tif", np.zeros((2, 32, 32), np.uint8), photometric=1)
    segment("in -o out --save labels")
    assert [name.removesuffix(".tif") for name in names()] == [
        *("film_p0001", "film_p0002", "other"),
        *("stack.tif_p0001", "stack.tif_p0002", "stack_p0001.png"),
    ]


def test_earlier_outputs_keep_their_names_when_a_clash_arrives():
    draw("in/a.png")
    segment("in -o out --save labels")
    draw("in/a.bmp", seed=1)
    assert "1 done, 1 kept" in segment("in -o out --save labels")
    assert names() == ["a.bmp.tif", "a.tif"]
    assert record()["inputs"]["a"]["source"].endswith("a.png")


def test_a_name_that_is_not_unicode_goes_through_every_output():
    draw("in/a.png")
    Path("in/a.png").rename(os.fsdecode(b"in/gr\xf6\xdfe.png"))
    assert "1 done" in segment()
    assert "1 kept" in segment()
    assert "gr\ufffd\ufffde" in Path("out/images.csv").read_text()


@pytest.mark.parametrize("seed", range(20))
def test_no_two_pages_ever_share_a_name(seed):
    rng = random.Random(seed)
    stems = ["a", "A", "a.png", "a_p0001", "a.tif_p0002", "\xe9", "e\u0301", "x/a", "a.png~2"]
    every = [stem + suffix for stem in stems for suffix in (".png", ".tif", ".TIF")]
    pages = {Path(name): rng.choice([1, 1, 3]) for name in every}
    first = {file: str(file) for file in rng.sample(sorted(pages), 10)}
    earlier = {file: (name, pages[file]) for file, name in assign_names(first, pages, {}).items()}
    later = assign_names({file: str(file) for file in pages}, pages, earlier)
    outputs = [each for file, name in later.items() for each in page_names(name, pages[file])]
    assert len({unicodedata.normalize("NFD", name).lower() for name in outputs}) == len(outputs)
    assert all(later[file] == name for file, (name, _) in earlier.items())
