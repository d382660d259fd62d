import csv
import json

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

from gabor_legion.cli import main


def halves(at):
    return np.tile(np.arange(100) >= at, (20, 1)).astype(np.uint8)


@pytest.fixture(autouse=True)
def maps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "labels", "truth":
        (tmp_path / folder).mkdir()
    for name, at in ("a", 50), ("=b", 60):
        tifffile.imwrite(f"labels/{name}.tif", halves(at) + 1)
        Image.fromarray(halves(50) * 255).save(f"truth/{name}.png")


def score(*arguments, code=0):
    result = CliRunner().invoke(main, ["score", *arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_every_form_gives_each_image_and_the_mean():
    printed = json.loads(score("labels", "truth", "--json").stdout)
    assert {row["image"]: row["CO"] for row in printed["images"]} == {"a": 100, "=b": 90}
    assert (printed["mean"]["CO"], printed["mean"]["border_error"]) == (95, 5)
    rows = csv.DictReader(score("labels", "truth", "--csv").stdout.splitlines())
    assert {row["image"]: row["CO"] for row in rows} == {"a": "100", "'=b": "90", "mean": "95"}
    assert score("labels", "truth").stdout.splitlines()[-1].split()[:3] == ["mean", *["95.00"] * 2]


def test_two_files_need_not_share_a_name():
    assert json.loads(score("labels/=b.tif", "truth/a.png", "--json").stdout)["mean"]["CO"] == 90


def test_a_missing_or_ill_fitting_map_fails_by_name():
    Image.fromarray(halves(50)).save("truth/lost.png")
    Image.fromarray(halves(50).T).save("truth/=b.png")
    result = score("labels", "truth", code=1)
    assert "lost: there is no label map" in result.stderr
    assert "=b: the labels are 100 x 20" in result.stderr
    assert "100.00" in result.stdout


def test_no_names_in_common():
    Image.fromarray(halves(50)).save("other.png")
    assert "no names match" in score("other.png", "truth", code=2).stderr


def test_a_whole_run_is_not_taken_for_its_labels(tmp_path):
    (tmp_path / "run.json").write_text("{}")
    assert "labels or classes folder" in score(".", "truth", code=2).stderr


@pytest.mark.parametrize("mode", ["P", "LA", "RGB", "RGBA"])
def test_class_numbers_are_compared_however_the_truth_was_saved(mode):
    for name in "a", "=b":
        truth = halves(50) + 1
        truth[:, 55:60] = 0
        picture = Image.fromarray(truth).convert(mode)
        if mode == "P":
            picture.putpalette([9, 9, 9, 255, 0, 0, 0, 255, 0])
        picture.save(f"truth/{name}.png")
    tifffile.imwrite("labels/a.tif", 2 - halves(50))
    options = "labels", "truth", "--ignore", "0", "--json", "--match"
    found = [json.loads(score(*options, match).stdout) for match in ("each", "none")]
    assert [[row["CO"] for row in each["images"]] for each in found] == [
        [pytest.approx(100 * 90 / 95), 100],
        [pytest.approx(100 * 90 / 95), 0],
    ]
    assert found[1]["mean"]["share_error"] == pytest.approx(100 * 5 / 95)


def test_colours_have_no_class_numbers():
    Image.fromarray(np.uint8(halves(50)[..., None] * [255, 0, 0])).save("truth/a.png")
    assert "needs class numbers" in score("labels", "truth", "--match", "none", code=1).stderr
