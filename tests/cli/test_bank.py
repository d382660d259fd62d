import csv

import numpy as np
from click.testing import CliRunner
from PIL import Image

from gabor_legion import GaborBank
from gabor_legion.cli import main


def bank(*arguments, code=0):
    result = CliRunner().invoke(main, ["bank", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_the_table_lists_the_papers_twelve_filters():
    names, _, *rows = (line.split() for line in bank("-c", "paper").stdout.splitlines())
    columns = dict(zip(names, np.array(rows, float).T.tolist(), strict=True))
    assert columns["wavelength"] == [2.82] * 4 + [5.64] * 4 + [11.28] * 4
    assert columns["angle"] == [0, 45, 90, 135] * 3
    assert (columns["bandwidth"], columns["angular_bandwidth"]) == ([1] * 12, [45] * 12)


def test_the_folder_holds_the_table_the_kernels_and_four_pictures(tmp_path):
    bank("--set", "bank.frequencies=1/8", "--set", "bank.orientations=2", "-o", tmp_path)
    rows = csv.DictReader((tmp_path / "filters.csv").read_text().splitlines())
    assert [(float(row["wavelength"]), float(row["angle"])) for row in rows] == [(8, 0), (8, 90)]
    with np.load(tmp_path / "kernels.npz") as kernels:
        np.testing.assert_array_equal(list(kernels.values()), GaborBank([1 / 8], 2).kernels())
    for name in "carrier", "envelope", "kernel", "coverage":
        with Image.open(tmp_path / f"{name}.png") as picture:
            assert np.unique(picture).size > 50


def test_only_its_own_files_are_replaced_unless_asked(tmp_path):
    same = "--set", "bank.frequencies=0.3", "--set", "bank.orientations=1", "-o", tmp_path
    bank(*same)
    bank(*same)
    (tmp_path / "filters.csv").write_text("mine")
    assert "--overwrite" in bank(*same, code=2).stderr
    assert (tmp_path / "filters.csv").read_text() == "mine"
    bank(*same, "--overwrite")
    assert (tmp_path / "filters.csv").read_text().startswith("filter,")


def test_a_wrong_setting_is_one_line_and_exit_2():
    [line] = bank("--set", "legion.gamma=1", code=2).stderr.splitlines()
    assert "legion.gamma is 1.0, but the network cannot oscillate" in line
