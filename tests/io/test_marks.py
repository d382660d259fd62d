import pickle

import numpy as np
import pytest
import tifffile
from PIL import Image

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.errors import UsageError
from gabor_legion.io.images import open_image
from gabor_legion.io.marks import MarkMap, read_marks, write_classes, write_marks
from tests.image_files import TRUTH, scene

STROKES = np.zeros(TRUTH.shape, np.uint8)
STROKES[20:25, 10:80], STROKES[30:70, 150:155], STROKES[150:155, 120:240] = 1, 2, 3
BLUE_GREEN_RED = np.array([(0, 0, 0), (0, 0, 255), (0, 128, 0), (255, 0, 0)], np.uint8)


class Project:
    """Images in one folder and their marks in another."""

    def __init__(self, root):
        self.root, self.folder, self.pages = root, root / "marks", {}
        self.folder.mkdir()

    def image(self, file, name=None, pages=1):
        path = self.save(f"../images/{file}", np.squeeze([scene()] * pages))
        name = name or file.rpartition(".")[0]
        names = [f"{name}_p{k + 1:04}" for k in range(pages)] if pages > 1 else [name]
        self.pages |= dict(zip(names, open_image(path), strict=True))

    def save(self, file, content, **options):
        path = (self.folder / file).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content, "utf-8")
        elif path.suffix == ".tif":
            tifffile.imwrite(path, content, **{"photometric": "minisblack", **options})
        else:
            picture = content if isinstance(content, Image.Image) else Image.fromarray(content)
            picture.save(path, **options)
        return path

    def read(self, **options):
        marks = pickle.loads(pickle.dumps(read_marks(self.folder, self.pages, **options)))
        self.maps = {
            name: each.read(np.s_[:, :])[0][..., 0] for name, each in marks.sources.items()
        }
        return marks

    def refuses(self, cause, **options):
        with pytest.raises(UsageError, match=cause):
            self.read(**options)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.image("a.png")
    project.image("b.png")
    return project


def indexed(numbers, palette=BLUE_GREEN_RED):
    picture = Image.fromarray(numbers)
    picture.putpalette(palette.tobytes())
    return picture


def layer(numbers, alpha=255):
    return np.dstack([BLUE_GREEN_RED[numbers], np.where(numbers, alpha, 0).astype(np.uint8)])


@pytest.mark.parametrize(
    ("file", "content", "options"),
    [
        ("a.png", STROKES, {}),
        ("a.png", np.dstack([STROKES] * 3), {}),
        ("a.png", indexed(STROKES), {}),
        ("a.png", indexed(STROKES), {"transparency": 0}),
        ("a.gif", indexed(STROKES), {}),
        ("a.tif", STROKES.astype(np.int64), {}),
        ("a.tif", STROKES.astype(np.float32), {}),
        ("a.tif", STROKES, {"photometric": "miniswhite"}),
        ("a.tif", STROKES, {"photometric": "palette", "colormap": np.full((3, 256), 9, "u2")}),
    ],
)
def test_class_k_stays_k(project, file, content, options):
    project.save(file, content, **options)
    assert project.read().names == ["class 1", "class 2", "class 3"]
    np.testing.assert_equal(project.maps, {"a": STROKES})


def test_gaps_in_the_numbering_stay(project):
    project.save("a.png", STROKES * 2)
    assert len(project.read().names) == 6
    np.testing.assert_array_equal(project.maps["a"], STROKES * 2)


@pytest.mark.parametrize(
    "file",
    [
        *("A.png", "a_Labels.tif", "a - Labels.tif", "a-labels.png", "a.png.png", "a.ome.tif"),
        *("Mask of a.tif", "a_Simple Segmentation.tif", "a.png_mask.png", "gt_a.png"),
    ],
)
def test_what_programs_add_to_a_name_is_allowed_for(project, file):
    project.save(file, STROKES)
    project.save(".1.part.tif", "a draft")
    project.save("base-model.json", '{"format": "a model"}')
    assert list(project.read().sources) == ["a"]


def test_sub_folders_and_stacks(project):
    for file in "x/c.png", "y/c.png", "y/d.png", "a_mask.png":
        project.image(file)
    project.image("s.tif", pages=3)
    project.image("t.tif", pages=2)
    for file in "y/c.png", "d.png", "a_mask.png", "t_p0002.png":
        project.save(file, STROKES)
    project.save("s_Labels.tif", np.stack([STROKES, 0 * STROKES, STROKES]))
    assert list(project.read().sources) == ["a_mask", "s_p0001", "s_p0003", "t_p0002", "y/c", "y/d"]
    project.save("c.png", STROKES)
    project.refuses("could be for .*x/c.png or .*y/c.png")


def test_marks_fit_an_image_before_or_after_its_crop(project):
    project.pages = {name: page.cropped(bottom=100) for name, page in project.pages.items()}
    project.save("a.png", STROKES)
    project.save("b.png", STROKES[:-100])
    project.read()
    np.testing.assert_equal(project.maps, {"a": STROKES[:-100], "b": STROKES[:-100]})


def test_smoothed_strokes_have_one_numbering_over_the_folder(project):
    fine = Image.fromarray(layer(np.kron(STROKES, np.ones((4, 4), np.uint8)), alpha=200))
    # Pillow multiplies colour by opacity on the way, as editors do.
    project.save("a.png", fine.rotate(0.05, Image.Resampling.BICUBIC).reduce(4))
    project.save("b.png", layer(np.where(STROKES == 3, 3, 0)))
    marks = project.read()
    assert len(marks.names) == 3
    assert (marks.names[0], marks.colours[3]) == ("blue", "#ff0000")
    np.testing.assert_equal(project.maps, {"a": STROKES, "b": np.where(STROKES == 3, 3, 0)})


def test_the_overshoot_of_resampling_is_no_class(project):
    fine = np.array([0, 40, 130, 220], np.uint8)[np.kron(TRUTH, np.ones((2, 2), int))]
    mask = Image.fromarray(np.dstack([fine, 255 - fine, 0 * fine]))
    project.save("a.png", mask.resize(TRUTH.shape[::-1], Image.Resampling.LANCZOS))
    assert len(project.read().names) == 3
    assert 0.9 < np.mean(project.maps["a"] == TRUTH) == np.mean(project.maps["a"] > 0)


def test_strokes_saved_with_a_palette_go_by_colour(project):
    alpha = np.where(np.arange(256) % 2, 255, 200)
    project.save("a.png", Image.fromarray(layer(STROKES, alpha)).quantize(16))
    assert project.read().names == ["blue", "green", "red"]
    np.testing.assert_array_equal(project.maps["a"], STROKES)


def test_blends_between_the_colours_of_a_mask_are_unmarked(project):
    mask = BLUE_GREEN_RED[TRUTH]
    mask[:, 99] = mask[:, 99] // 2 + mask[:, 100] // 2
    mask[5, :50] = 255, 255, 0
    project.save("a.png", mask)
    assert project.read().names == ["blue", "green", "red", "yellow"]
    expected = TRUTH.copy()
    expected[:, 99], expected[5, :50] = 0, 4
    np.testing.assert_array_equal(project.maps["a"], expected)


@pytest.mark.parametrize("file", ["a.png", "a.tif"])
@pytest.mark.parametrize("white", [True, np.uint8(255), np.uint16(65535)])
def test_both_shades_of_a_binary_mask_are_classes(project, white, file):
    project.save(file, (STROKES > 0) * white)
    project.save("b.png", (STROKES > 9) * white)
    assert project.read().names == ["black", "white"]
    np.testing.assert_equal(project.maps, {"a": (STROKES > 0) + 1, "b": np.ones_like(STROKES)})


def test_the_shades_of_a_whole_mask_are_classes_from_dark_to_light(project):
    project.save("a.png", np.array([0, 0, 128, 255], np.uint8)[TRUTH])
    project.read()
    np.testing.assert_array_equal(project.maps["a"], TRUTH)


def test_the_legend_says_whether_a_backdrop_is_a_class(project):
    project.save("a.png", BLUE_GREEN_RED[STROKES])
    project.refuses("whether black is a class or unmarked")
    project.save("classes.csv", "colour,name\nblack,unmarked\n")
    project.read()
    np.testing.assert_array_equal(project.maps["a"], STROKES)
    project.save("classes.csv", "\ufeffColor;Name\r\nblack;matrix\r\n#0000ff;pore\r\n")
    assert project.read().names == ["matrix", "pore", "green", "red"]
    np.testing.assert_array_equal(project.maps["a"], STROKES + 1)


def test_the_legend_can_make_zero_a_class_and_another_value_unmarked(project):
    project.save("a.png", np.array([255, 0, 1, 2], np.uint8)[STROKES])
    project.refuses("too alike")
    project.save("classes.csv", "value,name\n0,matrix\n1.0,pore\n  \n2,crack\n255,unmarked\n")
    assert project.read().names == ["matrix", "pore", "crack"]
    np.testing.assert_array_equal(project.maps["a"], STROKES)


def test_two_classes_with_one_name_are_one_class(project):
    project.save("a.png", STROKES)
    project.save("classes.csv", "value,name\n1,Grass\n2,waves\n3,grass \n")
    assert project.read().names == ["Grass", "waves"]
    np.testing.assert_array_equal(project.maps["a"], np.array([0, 1, 2, 1])[STROKES])


def test_marks_start_from_the_classes_of_a_model(project):
    known = ["grass", "class 2", "brick"]
    project.save("a.png", (STROKES == 1) * np.uint8(3))
    assert project.read(known=known).names == known
    assert project.maps["a"].max() == 3
    project.save("a.png", np.array([0, 1, 2, 4], np.uint8)[STROKES])
    project.save("b.png", layer((STROKES == 1) * 3))
    project.save("classes.csv", "value,name\n1,Brick\n2,waves\n3,sand\n")
    assert project.read(known=known).names == ["grass", "waves", "brick", "class 4", "sand", "red"]
    np.testing.assert_array_equal(project.maps["a"], np.array([0, 3, 2, 4])[STROKES])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "has no marks"),
        ({"a.png": 0 * STROKES}, "has no marks"),
        ({"a.png": STROKES.clip(0, 1)}, "only one class, 'class 1'"),
        ({"a.png": STROKES[1:]}, r"a\.png: it is 256 x 191 pixels, but .* is 256 x 192"),
        ({"c.png": STROKES}, r"c\.png: no input image"),
        ({"x/a.png": STROKES}, "no input image"),
        ({"a.png": STROKES, "a_mask.png": STROKES}, "both for a"),
        ({"a.tif": np.stack([STROKES] * 2)}, "2 pages"),
        ({"a.jpg": STROKES}, "JPEG"),
        ({"a.png": scene()}, "blends of colours|too alike"),
        ({"a.tif": STROKES / 2}, "fractional"),
        ({"a.png": "text"}, "not an image"),
        ({"a.png": indexed(STROKES), "b.png": indexed(STROKES, BLUE_GREEN_RED[::-1])}, "palette"),
        ({"a.png": STROKES, "classes.csv": "value,name\n1,Unknown"}, r"classes\.csv.*reserved"),
        ({"a.png": STROKES, "classes.csv": "1,grass"}, "must name the columns"),
        ({"a.png": STROKES, "classes.csv": "value,name\n1,a\n1,b"}, "more than one row"),
        ({"a.png": STROKES, "classes.csv": "value,name,colour\n1,a,reed"}, "reed"),
    ],
)
def test_wrong_marks_are_refused_with_their_cause(project, files, cause):
    for file, content in files.items():
        project.save(file, content)
    project.refuses(cause)


def test_what_is_written_reads_back_and_the_digest_follows_the_content(project):
    assert read_marks(project.root / "none", project.pages, complete=False).sources == {}
    names = ["=1+1", 'a, "b"', "é"]
    write_classes(project.folder, names, {2: "#123456"})
    assert "\n1,'=1+1" in (project.folder / "classes.csv").read_text("utf-8")
    write_marks(project.folder, "a", ArraySource(STROKES[..., None]))
    first = project.read()
    assert (first.names, first.colours) == (names, {2: "#123456"})
    np.testing.assert_array_equal(project.maps["a"], STROKES)
    (project.folder / "a.tif").unlink()
    project.save("a_labels.png", STROKES)
    assert project.read().digest == first.digest
    project.save("a_labels.png", np.roll(STROKES, 1))
    assert project.read().digest != first.digest


def test_a_mark_map_holds_what_an_array_would():
    rng = np.random.default_rng(0)
    marks, array = MarkMap((700, 1100)), np.zeros((700, 1100), np.uint8)
    for number in range(12):
        written, read = (
            tuple(slice(*np.sort(rng.integers(0, side + 1, 2))) for side in array.shape)
            for _ in range(2)
        )
        array[written] = number % 3
        marks.write(written, array[written])
        np.testing.assert_array_equal(marks.read(read)[0][..., 0], array[read])
    np.testing.assert_array_equal(MarkMap.of(marks).read(np.s_[:, :])[0][..., 0], array)
