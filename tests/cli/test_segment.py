from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import gabor_legion
from gabor_legion.io.images import open_image
from gabor_legion.measure.score import score
from tests.commands import contents, draw, names, rows, segment
from tests.image_files import HOLE, TRUTH, exact_forms, holed_forms, lossy_forms, scene


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.fixture
def picture():
    Image.fromarray(scene()).save("in/a.png")


def visible(folder="out"):
    return {name for name in names(folder) if not name.startswith(".")} - {"config.yaml"}


def test_the_default_outputs_hold_what_the_library_finds(picture):
    segment()
    assert visible() == {
        *("labels/a.tif", "classes/a.tif", "overlays/a.png", "phases/a.png", "previews/a.jpg"),
        "originals/a.jpg",
        *("regions.csv", "images.csv", "report.html"),
    }
    expected, labels = gabor_legion.segment(scene()), tifffile.imread("out/labels/a.tif")
    assert np.array_equal(labels, expected.labels)
    assert np.array_equal(tifffile.imread("out/classes/a.tif"), expected.classes)
    assert [ndimage.label(labels == label)[1] for label in np.unique(labels)] == [1, 1, 1]
    assert np.unique(labels).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("options", "files"),
    [
        ("--save labels", {"labels/a.tif"}),
        ("--save 'Classes, overlays' --format png", {"classes/a.png", "overlays/a.png"}),
        ("--save regions --save geojson", {"regions.csv", "geojson/a.geojson"}),
        ("--save report", {"report.html", "previews/a.jpg", "originals/a.jpg"}),
    ],
)
def test_save_chooses_the_outputs(options, files):
    draw("in/a.png")
    segment(f"in -o out {options}")
    assert visible() == files


def test_snapshots_and_animation_show_each_region_firing_in_turn(picture):
    segment("in -o out --save labels,snapshots,animation")
    labels = tifffile.imread("out/labels/a.tif")[2::4, 2::4]
    with np.load("out/snapshots/a.npz") as saved:
        assert sorted(saved["group"]) == [0, 1, 2, 3]
        for activity, group in zip(saved["x"][1:], saved["group"][1:], strict=True):
            assert np.mean((activity > 0) == (labels == group)) > 0.97
    with Image.open("out/animation/a.gif") as film:
        assert film.n_frames > 6


@pytest.mark.parametrize("settings", ["", "-c paper --set legion.engine=event"])
def test_a_seed_fixes_every_file_for_any_number_of_jobs(settings):
    draw("in/a.png", "in/b.png", "in/c.png")
    segment(f"in -o one --jobs 1 {settings}")
    segment(f"in -o three --jobs 3 {settings}")
    assert contents("one") == contents("three")


def test_the_saved_config_reproduces_the_run(picture):
    segment("in -o out -c any-angle --classes 2 --scale 1.5 --min-area 99 --set legion.seed=4")
    segment("in -o again -c out/config.yaml")
    assert contents("out") == contents("again")
    assert tifffile.imread("out/classes/a.tif").max() == 2
    assert "1 kept" in segment("in -o out -c out/config.yaml")


def test_every_form_of_a_scene_gives_its_three_regions():
    forms = {name: form[0] for name, form in exact_forms().items()} | lossy_forms()
    for name, write in forms.items():
        write(Path("in", name))
    segment("in -o out --save labels")
    found = {name: tifffile.imread(f"out/labels/{name}") for name in names()}
    assert len(found) == len(forms)
    assert [
        name for name, map in found.items() if map.max() != 3 or score(map, TRUTH).co < 95
    ] == []


def test_no_data_is_label_0_with_no_rim():
    for name, write in holed_forms().items():
        write(Path("in", name))
    segment("in -o out --save labels")
    for name in names():
        labels = tifffile.imread(f"out/labels/{name}")
        assert np.array_equal(labels == 0, HOLE) and labels.max() == 3, name
    (source,), (result,) = open_image("in/geotiff.tif"), open_image("out/labels/geotiff.tif")
    assert result.georeference.transform == source.georeference.transform


@pytest.mark.parametrize("options", ["--mask data.png", "--mask holes --invert-mask"])
def test_masks(picture, options):
    Path("holes").mkdir()
    Image.fromarray(~HOLE).save("data.png")
    Image.fromarray(HOLE).save("holes/a.tif")
    segment(f"in -o out --save labels {options}")
    assert np.array_equal(tifffile.imread("out/labels/a.tif") == 0, HOLE)


def test_crop_moves_no_pixel(picture):
    segment("in -o out --save labels --crop top=10,bottom=32")
    labels = tifffile.imread("out/labels/a.tif")
    assert labels.shape == (160, 256) and not labels[:10].any()
    assert score(labels[10:], TRUTH[10:160]).co > 95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--save lables", "'lables' is not one of labels,"),
        ("--classes 0", "links.classes"),
        ("--set bank.orientation=4", "bank.orientation"),
        ("-c absent.yaml", "absent.yaml"),
        ("--crop middle=3", "is not like 64"),
        ("--pixel-size 0.5", "not a length"),
        ("--invert-mask", "needs --mask"),
        ("--shared --examples in", "choose one of"),
        ("--shared -c paper", "need links.method adaptive"),
        ("--model in/a.png", "in/a.png: it is not a sound model"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(picture, options, message):
    assert message in segment(f"in -o out {options}", code=2)
    assert not Path("out").exists()


def test_a_control_that_marks_overrule_is_named(picture):
    Image.fromarray(np.uint8(TRUTH)).save("a.png")
    printed = segment("in -o out --marks a.png --classes 2 --min-area 9 --save classes -q")
    assert printed == "--classes is not used, since the marks say what the classes are.\n"


@pytest.mark.parametrize("by", ["tone", "texture"])
def test_the_run_says_what_it_split_by(picture, by):
    assert f"Split by {by}." in segment(f"in -o out --by {by}")
    assert rows()[0]["by"] == by and 0 <= float(rows()[0]["doubt"]) <= 1
    assert "Split by" in Path("out/report.html").read_text()


@pytest.mark.parametrize(("options", "message"), [("", "Fewer classes"), ("--shared", "only 1")])
def test_fewer_classes_than_asked_for_are_told_even_in_a_quiet_run(options, message):
    Image.new("L", (64, 64), 90).save("in/flat.png")
    assert message in segment(f"in -o out --classes 3 --save labels -q {options}")
