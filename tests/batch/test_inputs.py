import logging

import click
import numpy as np
import pytest
import tifffile
from click.testing import CliRunner

from gabor_legion.batch.inputs import Selection, find_pages
from gabor_legion.cli import options
from tests.image_files import COLS, HOLE, ROWS, UTM_33_NORTH, scene

CORNER = ROWS + COLS < 60


def parsed(*arguments):
    command = click.command()(options.inputs(lambda selection: selection))
    return CliRunner().invoke(command, arguments, standalone_mode=False)


@pytest.mark.parametrize(
    ("tags", "nodata", "gaps"),
    [
        (UTM_33_NORTH, None, CORNER),
        (UTM_33_NORTH, "none", None),
        (UTM_33_NORTH, 0, CORNER | HOLE),
        ([], None, None),
        ([], 0, CORNER | HOLE),
    ],
)
def test_a_collar_or_a_given_value_is_no_data(tmp_path, tags, nodata, gaps):
    tifffile.imwrite(tmp_path / "a.tif", np.where(CORNER | HOLE, 0, scene()), extratags=tags)
    (item,), _ = find_pages(Selection([tmp_path], nodata=nodata))
    np.testing.assert_array_equal(item.page.read()[1], None if gaps is None else ~gaps)


def test_each_kind_of_input_is_described_once(tmp_path, caplog):
    for name, size in ("a", 2), ("b", 4):
        about = {
            "imagej": True,
            "resolution": (size, size),
            "metadata": {"axes": "CYX", "unit": "um"},
        }
        tifffile.imwrite(tmp_path / f"{name}.tif", np.stack([scene()] * 5), **about)
    tifffile.imwrite(tmp_path / "c.tif", np.where(CORNER, 0, scene()), extratags=UTM_33_NORTH)
    with caplog.at_level(logging.INFO, "gabor_legion"):
        assert len(find_pages(Selection([tmp_path]))[0]) == 3
        assert len(find_pages(Selection([tmp_path], axes="ZYX"))[0]) == 11
    channels, on_the_map, stack, _ = caplog.messages
    assert channels.startswith("Read a.tif and 1 more like it: 5 channels")
    assert "pixels of 0.25 to 0.5 µm" in channels
    assert "EPSG:32633. Left out: a constant collar of 0" in on_the_map
    assert "1 band, 5 pages" in stack


def test_a_selection_gives_the_arguments_that_repeat_it(tmp_path):
    given = "--invert-mask", "--crop=8,top=2", "--pixel-size=1x2um", "--nodata=-9999", "--axes=zyx"
    first = parsed(str(tmp_path), "--mask", str(tmp_path), *given).return_value
    assert (first.nodata, first.axes) == (-9999, "ZYX")
    assert parsed(str(tmp_path), *first.arguments()).return_value == first


def test_options_that_are_not_given_keep_the_settings_of_older_records():
    assert set(Selection([]).settings().values()) == {None}


@pytest.mark.parametrize("option", ["--nodata=black", "--axes=ZZYX", "--axes=ZY", "--axes=QYX"])
def test_wrong_values_are_refused(tmp_path, option):
    assert isinstance(parsed(str(tmp_path), option).exception, click.BadParameter)
