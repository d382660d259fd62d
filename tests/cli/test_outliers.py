import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageFilter

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.cli import main
from gabor_legion.io.tables.results import write_images, write_regions
from gabor_legion.measure.summary import summarise
from tests.label_maps import measure

HEADER = "id;value\r\n"
ROWS = [f"00{i};{cell}\r\n" for i, cell in enumerate(["1,0", "2,0", "3,0", "", "4", "5", "9,0"])]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "grains.csv"
    path.write_text("".join(["Grain sizes, run 7\n\n", HEADER, *ROWS]), newline="")
    return path


def outliers(*arguments, code=0, stdin=None):
    result = CliRunner().invoke(main, ["outliers", *arguments], stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [2, 5, -1, 8, 1, [9]]),
        (["--bias", "1.5", "--column", "Value"], [2, 5, -2.5, 9.5, 1, []]),
        (["--quartiles", "numpy"], [2.25, 4.75, -0.25, 7.25, 1, [9]]),
    ],
)
def test_json(options, expected):
    keys = "q1", "q3", "lower", "upper", "missing", "outliers"
    printed = json.loads(outliers("grains.csv", "--json", *options).stdout)
    assert printed == {"value": dict(zip(keys, expected, strict=True))}


def test_the_summary_has_the_fences_and_the_rows_outside():
    printed = " ".join(outliers("grains.csv").stdout.split())
    assert "Q1 2, Q3 5, fences -1 to 8, bias 1" in printed
    assert "Quartiles are the medians of the lower and upper halves" in printed
    assert "line 10 006 9,0 high" in printed


def test_a_range_of_zero_is_pointed_out():
    printed = outliers(stdin="5 5 5 4 5 5 6 5 5 5").stdout
    assert "range is zero" in printed
    assert "2 of 10 rows flagged" in printed


def test_rows_are_written_as_typed(table):
    result = outliers("grains.csv", "--kept", "out/kept.csv", "--flagged", "-")
    assert (table.parent / "out/kept.csv").read_bytes().decode() == "".join([HEADER, *ROWS[:-1]])
    assert result.stdout_bytes.decode() == HEADER + ROWS[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kept", "grains.csv", "--overwrite"], "is the input"),
        (["--kept", "old.csv"], "--overwrite"),
        (["--kept", "new.csv", "--flagged", "./new.csv"], "the same file"),
        (["--kept", "-", "--json"], "cannot both"),
        (["--kept", "new.csv", "--column", "size"], "The columns are 'id', 'value'"),
    ],
)
def test_a_wrong_call_writes_nothing(table, options, message):
    (table.parent / "old.csv").write_text("precious")
    before = {path: path.read_bytes() for path in table.parent.iterdir()}
    assert message in outliers("grains.csv", *options, code=2).stderr
    assert {path: path.read_bytes() for path in table.parent.iterdir()} == before


def test_text_among_numbers_is_named_with_its_line():
    assert "standard input: line 3: 'two'" in outliers(stdin="v\n1\ntwo\n3\n4\n", code=1).stderr


def test_a_column_with_few_numbers_is_not_passed_over_silently():
    assert "column 'lead'" in outliers(stdin="lead,zinc\n<1,4\n<1,5\n3,6\n").stderr


def test_a_heading_in_another_encoding_is_named_as_the_cause():
    table = "Fläche\n1\n2\n".encode("cp1252")
    assert "--encoding" in outliers("--column", "Fläche", stdin=table, code=2).stderr
    assert "Fläche: 2 values" in outliers("--encoding", "cp1252", stdin=table).stdout


def test_terminal_codes_in_cells_are_spelt_out():
    assert r"\x1b[2J" in outliers(stdin="id,v\n" + "a,1\n" * 7 + "\x1b[2J,9\n").stdout


def test_a_table_needs_no_heavy_library():
    call = [sys.executable, "-X", "importtime", "-m", "gabor_legion", "outliers", "grains.csv"]
    log = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert imported & {"numpy", "numba", "scipy", "PIL", "tifffile", "msgspec"} == {"numpy"}


@pytest.fixture
def frames():
    noise = np.random.default_rng(0).integers(0, 256, (8, 64, 64), np.uint8)
    frames = {f"frame{i}": Image.fromarray(pixels) for i, pixels in enumerate(noise)}
    soft = frames["frame0"].filter(ImageFilter.GaussianBlur(2))
    return frames | {"empty": Image.new("L", (64, 64), 120), "soft": soft}


def ranking(result):
    lines = map(str.split, result.stdout.splitlines())
    return [(words[1], words[3]) for words in lines if words and words[0] in ("1", "2", "3")]


def test_a_folder_and_its_table_of_images_give_one_ranking(frames, tmp_path):
    for name, frame in frames.items():
        frame.save(f"{name}.png")
    twelve_bits = np.array(frames["frame1"], np.uint16) * 16
    frames["frame1"] = Image.fromarray(twelve_bits)
    frames["frame1"].save("frame1.png")
    summaries = {name: summarise(ArraySource(np.array(frames[name]), None)) for name in frames}
    with (tmp_path / "images.csv").open("w", newline="") as stream:
        labels = np.ones((2, 2), int)
        write_images(stream, [measure(labels, name=k, summary=v) for k, v in summaries.items()])
    expected = [("empty", "blank"), ("soft", "blurred")]
    assert ranking(outliers(".", "-j1")) == ranking(outliers("images.csv")) == expected


def test_a_folder_of_results_points_to_its_table(tmp_path):
    (tmp_path / "images.csv").touch()
    assert "Give images.csv" in outliers(".", code=2).stderr


def test_a_bad_image_is_named_and_the_rest_are_ranked(frames, tmp_path):
    for name, frame in frames.items():
        frame.save(f"{name}.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "soft.png").read_bytes()[:200])
    printed = json.loads(outliers(".", "--json", "-j1", code=1).stdout)
    assert [image["image"] for image in printed["ranking"]] == ["empty", "soft"]
    assert list(printed["failures"]) == ["cut"]


def test_a_table_of_regions_is_fenced_on_its_measurements(tmp_path):
    labels = np.repeat(np.arange(1, 9), [3, 4, 3, 4, 3, 4, 3, 40])[None]
    with (tmp_path / "regions.csv").open("w", newline="") as stream:
        write_regions(stream, [measure(labels, name="001")])
    printed = json.loads(outliers("regions.csv", "--json").stdout)
    assert printed["area"]["outliers"] == [40]
    assert not printed.keys() & {"image", "label", "class", "centroid_x", "touches_edge", "mean_1"}
