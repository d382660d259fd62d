"""The maps are made by hand, so that the true shares and the maps' errors are known."""

import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
import rasterio.warp
import tifffile
from click.testing import CliRunner

from gabor_legion import Config
from gabor_legion.batch import check as points
from gabor_legion.batch.results import open_run
from gabor_legion.batch.saving import save_result
from gabor_legion.cli import main
from gabor_legion.errors import UsageError
from gabor_legion.io.calibration import PixelSize
from gabor_legion.io.images import open_image
from gabor_legion.result import Regions
from tests.commands import draw, rows, segment

NAMES = ["ferrite", "Widmanstätten"]
POINTS = Path("out/points.csv")
TRUE_BORDER = 30
"""Of 100 columns, the first class truly has so many."""


def save(name, border, names=NAMES, classes=(1, 2), size=None, flat=False, **options):
    """A result whose second region starts at the column `border`."""
    labels = np.tile(np.int32(np.arange(100) >= border) + 1, (60, 1))
    pixels = np.random.default_rng(0).integers(0, 1 if flat else 256, labels.shape, np.uint8)
    tifffile.imwrite("source.tif", pixels)
    result = SimpleNamespace(
        shape=labels.shape,
        regions=Regions(np.array([0, *classes]), *np.zeros((3, 3))),
        tiles=lambda: [(np.s_[0:60, 0:100], labels)],
        by="marks",
        doubt=0.5,
    )
    model = names and SimpleNamespace(names=names, to_json=lambda: json.dumps(names).encode())
    page = replace(open_image("source.tif")[0], pixel_size=size)
    options = {"save": ["classes", "images"]} | options
    save_result(result, page, "out", name, config=Config(), model=model, **options)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(*arguments, code=0):
    result = CliRunner().invoke(main, ["check", "out", *arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def figures(*arguments):
    return json.loads(check("--json", *arguments).stdout)


def write(table, encoding="utf-8", **dialect):
    with POINTS.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(table[0]), **dialect)
        writer.writeheader()
        writer.writerows(table)


def answer(words=(1, 2)):
    table = rows(POINTS)
    for row in table:
        row["truth"] = row["truth"] or words[int(row["column"]) >= TRUE_BORDER]
    write(table)
    return table


@pytest.fixture
def answered():
    save("007", 50)
    save("-b", 40)
    check("--points", "200")
    return answer(NAMES)


def test_the_draw_is_repeatable_blind_and_stratified():
    save("a", 2)
    check("--points", "100", "--seed", "3")
    first, table = POINTS.read_bytes(), rows(POINTS)
    assert list(table[0]) == ["image", "row", "column", "truth"]
    assert len({(row["row"], row["column"]) for row in table}) == 100
    assert sum(int(row["column"]) < 2 for row in table) == 5
    assert {row["truth"] for row in table} == {""}
    assert "has a class as its answer yet" in check(code=2).stderr
    for seed, same in ("3", True), ("4", False):
        POINTS.unlink()
        check("--points", "100", "--seed", seed)
        assert (POINTS.read_bytes() == first) == same


def test_the_share_is_corrected_as_by_hand(answered):
    mapped = [row for row in answered if int(row["column"]) < (50 if row["image"] == "007" else 40)]
    right = sum(row["truth"] == "ferrite" for row in mapped)
    printed = figures()
    first = printed["classes"]["1"]
    assert (first["name"], first["mapped"]) == ("ferrite", pytest.approx(0.45))
    assert first["share"] == pytest.approx(0.45 * right / len(mapped))
    assert first["area"] == pytest.approx(first["share"] * 12_000)
    assert 0.2 < first["low"] < 0.3 < first["high"] < 0.4
    assert printed["confusion"] == [
        [right, len(mapped) - right, 0],
        [0, 200 - len(mapped), 0],
        [0] * 3,
    ]
    text = " ".join(check().stdout.split())
    assert f"1 ferrite 45.0% {first['share']:.1%} {first['low']:.1%} to {first['high']:.1%}" in text
    assert "We segmented 2 images with gabor-legion and drew 200 points" in text


def test_more_points_keep_the_answers_and_narrow_the_interval(answered):
    before = figures()["classes"]["1"]
    check("--points", "600")
    assert rows(POINTS)[:200] == answered
    assert len({tuple(row.values())[:3] for row in rows(POINTS)}) == 800
    assert (figures()["unanswered"], figures()["classes"]["1"]) == (600, before)
    answer()
    after = figures()["classes"]["1"]
    assert (after["high"] - after["low"]) / (before["high"] - before["low"]) < 0.55


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda row: {}, {"encoding": "utf-8-sig", "delimiter": ";"}),
        (lambda row: {}, {"encoding": "utf-16", "delimiter": "\t", "quoting": csv.QUOTE_ALL}),
        (lambda row: {"truth": f" {row['truth'].upper()} "}, {"lineterminator": "\r"}),
        (lambda row: {"image": {"007": "7"}.get(row["image"], "-b")}, {}),
        (lambda row: {"truth": NAMES.index(row["truth"]) + 1.0, "row": float(row["row"])}, {}),
        (
            lambda row: {"truth": NAMES.index(row["truth"]) + 1, "note": "Maß"},
            {"encoding": "cp1252"},
        ),
    ],
)
def test_the_file_may_come_back_from_a_spreadsheet(answered, change, options):
    expected = figures()
    changed = [(row | change(row)).items() for row in reversed(answered)]
    write([{key.title(): cell for key, cell in reversed(row)} for row in changed], **options)
    assert figures() == expected
    check("--points", "5")
    assert figures()["classes"] == expected["classes"]
    assert POINTS.read_bytes().count("Maß".encode("cp1252")) == 200 * (
        "note" in change(answered[0])
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truth": "ferite"}, "line 202: 'ferite' is not a class.* 1 or 'ferrite'"),
        ({"truth": "4"}, "'4' is not a class"),
        ({"row": "999"}, "line 202: .* not a point that was drawn"),
        ({"column": "x"}, "line 202: .* no row and column"),
    ],
)
def test_a_bad_line_is_named(answered, change, message):
    write([answered[1], *answered[1:], answered[0] | change])
    assert re.search(message, check(code=1).stderr)


def test_two_answers_for_a_point_and_a_lost_design_are_refused(answered):
    write([*answered, answered[0] | {"truth": "unknown"}])
    assert "line 2 has another answer" in check(code=1).stderr
    before = POINTS.read_bytes()
    Path("out/points.json").unlink()
    assert "points.json is missing" in check("--points", "9", code=1).stderr
    assert POINTS.read_bytes() == before


def test_an_open_quotation_mark_hides_no_answers(answered):
    write([row | {"note": ""} for row in answered])
    POINTS.write_bytes(POINTS.read_bytes().replace(b",\r\n", b',"hard\r\n', 1))
    assert "quotation marks" in check(code=1).stderr


@pytest.mark.parametrize(
    "wrong", [np.full((60, 100), -1), np.ones((60, 100)), np.ones((9, 9), int)]
)
def test_a_map_that_was_spoilt_is_named(answered, wrong):
    tifffile.imwrite("out/classes/007.tif", wrong)
    assert "007.tif" in check(code=1).stderr


def test_better_maps_change_the_accuracy_but_not_the_estimate(answered):
    before = figures()["classes"]["1"]
    save("007", TRUE_BORDER)
    tifffile.imwrite("out/classes/-b.tif", tifffile.imread("out/classes/007.tif"))
    after = figures()
    assert (after["accuracy"], after["classes"]["1"]["mapped"]) == pytest.approx((1, 0.3))
    assert all(after["classes"]["1"][key] == before[key] for key in ("share", "low", "high"))
    assert "Stehman" in after["method"]
    check("--points", "600")
    answer()
    assert figures()["classes"]["1"]["share"] == pytest.approx(before["share"] / 4 + 0.3 * 3 / 4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classes": (2, 1)}, "most of class 1 has become class 2"),
        ({"names": NAMES[::-1]}, "'ferrite' has got another number"),
        ({"names": [*NAMES, "pores"]}, "from 2 to 3"),
    ],
)
def test_other_classes_need_the_answers_to_be_reviewed(options, cause):
    save("a", 50)
    check("--points", "40")
    answer()
    share = figures()["classes"]["1"]["share"]
    save("a", 50, overwrite=True, **options)
    assert cause in check(code=2).stderr
    assert cause in points.for_report(open_run("out"))
    assert (
        figures("--reviewed")["classes"]["1"]["share"]
        == figures()["classes"]["1"]["share"]
        == share
    )


def test_answers_outlive_a_new_name():
    save("a", 50)
    check("--points", "40")
    answer(NAMES)
    before = figures()["classes"]["1"]
    save("a", 50, names=["alpha", "beta"], overwrite=True)
    check("--points", "1")
    assert figures()["classes"]["1"] == before | {"name": "alpha"}


def test_other_images_or_scales_are_refused(answered):
    save("007", 50, size=PixelSize(2, 2, "µm"))
    assert any("not in one unit" in note for note in figures()["notes"])
    save("-b", 40, size=PixelSize(1, 1, "µm"))
    assert "sizes of the images' pixels have changed" in check(code=2).stderr
    save("c", 50)
    assert "the image c has been added" in check(code=2).stderr


def test_points_follow_the_area_and_skip_blank_frames():
    save("coarse", 100, size=PixelSize(3, 1, "µm"))
    save("fine", 0, size=PixelSize(1, 1, "µm"))
    save("shutter", 50, size=PixelSize(1, 1, "µm"), flat=True)
    check("--points", "50")
    write([row | {"truth": 1 + (row["image"] == "fine")} for row in rows(POINTS)])
    printed = figures()
    assert [printed["classes"]["1"][key] for key in ("mapped", "share", "area")] == [
        0.75,
        0.75,
        18e3,
    ]
    assert (printed["unit"], printed["notes"]) == ("µm", ["Blank frames are left out: shutter."])


def test_own_classes_can_be_checked_in_one_image_only():
    save("a", 50, names=None, save=["classes"], label_format="png")
    assert figures("--points", "20")["answers"] == ["none", "class 1", "class 2", "unknown"]
    assert "take 1 to 2980 more" in check("--points", "5000", code=2).stderr
    answer()
    assert figures()["classes"]["1"]["mapped"] == 0.5
    save("b", 50, names=None, save=["classes"], label_format="png")
    assert "classes of its own" in check(code=2).stderr


def test_points_on_a_map_have_their_longitude_and_latitude():
    pixels = np.tile(np.uint8([60, 200]).repeat(32), (48, 1))
    place = {"crs": 32640, "transform": rasterio.Affine(30, 0, 325_000, 0, -30, 2_790_000)}
    with rasterio.open("a.tif", "w", "GTiff", 64, 48, 1, dtype="uint8", **place) as dataset:
        dataset.write(pixels, 1)
    segment("a.tif -o out --nodata none --save classes")
    check("--points", "5")
    write([dict(reversed(row.items())) for row in answer()])
    check("--points", "5")
    assert figures()["unanswered"] == 5
    for row in rows(POINTS):
        x, y = 325_015 + 30 * int(row["column"]), 2_789_985 - 30 * int(row["row"])
        expected = np.ravel(rasterio.warp.transform("EPSG:32640", "EPSG:4326", [x], [y]))
        assert [float(row["longitude"]), float(row["latitude"])] == pytest.approx(
            expected, abs=1e-7
        )


def test_answers_that_are_saved_at_the_same_time_are_all_kept():
    save("=a", 50, names=["=x", "none"])
    run = open_run("out")
    assert (points.read_points(run), points.for_report(run)) == ([], None)
    points.draw_points(run, 12)
    drawn, words = points.read_points(run), points.answers(run) * 3
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(points.save_answer, [run] * 12, drawn, words))
    assert [point.truth for point in points.read_points(run)] == words
    assert [rows(POINTS)[1][key] for key in ("image", "truth")] == ["'=a", "'=x"]
    points.save_answer(run, drawn[0], "")
    assert points.estimate(run).unanswered == 1
    with pytest.raises(UsageError, match="not a class"):
        points.save_answer(run, drawn[1], "granite")


def test_a_real_run_gets_the_figures_into_its_report_until_an_image_changes():
    draw("in/a.png", "in/b.png", side=96)
    segment("in -o out --shared --classes 2 -j1")
    model = Path("out/model.json").read_bytes()
    check("--points", "30")
    answer()
    assert figures()["method"][:60] in Path("out/report.html").read_text(encoding="utf-8")
    segment("in -o out --shared --classes 2 -j1")
    assert Path("out/model.json").read_bytes() == model
    draw("in/b.png", side=96, seed=9)
    segment("in -o out --shared --classes 2 -j1")
    assert "the image b, or the part of it that has data, has changed" in check(code=2).stderr
