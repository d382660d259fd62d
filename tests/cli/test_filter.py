import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

from gabor_legion import GaborBank
from gabor_legion.cli import main

IMAGE = np.random.default_rng(0).normal(100, 20, (150, 210)).astype(np.float32)
SETTINGS = "--set", "bank.frequencies=[0.1, 0.25]", "--set", "bank.orientations=3"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def responses(*options, image=IMAGE, out="out"):
        tifffile.imwrite("in.tif", image)
        command = ["filter", "in.tif", "-o", out, "-j", "1", *SETTINGS, *options]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return tifffile.imread(f"{out}/responses/in.tif")

    return responses


@pytest.mark.parametrize(
    ("name", "part"),
    [("magnitude", np.abs), ("real", np.real), ("imaginary", np.imag), ("phase", np.angle)],
)
def test_each_part_is_that_of_the_librarys_responses(run, name, part):
    stack = run("--part", name)
    assert stack.dtype == np.float32
    np.testing.assert_allclose(stack, part(GaborBank([0.1, 0.25], 3).apply(IMAGE)), atol=1e-4)
    with Image.open("out/sheets/in.png") as sheet:
        assert np.unique(sheet).size > 100


def test_the_stack_is_imagejs_with_a_name_for_each_channel(run):
    run()
    with tifffile.TiffFile("out/responses/in.tif") as file:
        assert file.series[0].axes == "CYX"
        assert file.imagej_metadata["Labels"][2:4] == ["f=0.1 angle=120", "f=0.25 angle=0"]


def test_textons_keep_the_m_largest_magnitudes(run):
    image = np.where(IMAGE < 150, IMAGE, np.nan)
    magnitudes = run(image=image)
    textons = run("--part", "textons", "--set", "textons.m=2", image=image, out="textons")
    np.testing.assert_array_equal(textons, magnitudes * (magnitudes >= np.sort(magnitudes, 0)[-2]))


@pytest.mark.parametrize("gaps", [False, True])
def test_tiles_give_the_same_as_one_piece(run, gaps):
    image = IMAGE + np.linspace(0, 300, 210, dtype=np.float32)
    if gaps:
        image[50:140, 40:130] = np.nan
    whole = run("--part", "real", image=image)
    tiled = run("--part", "real", "--tile-size", "64", image=image, out="tiled")
    np.testing.assert_allclose(tiled, whole, atol=1e-3 * np.nanmax(whole))
    np.testing.assert_array_equal(np.isnan(tiled[0]), np.isnan(image))
