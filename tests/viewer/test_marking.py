"""Marks in memory and on disk, with no server."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image

from gabor_legion.io.images import open_image
from gabor_legion.viewer import store
from gabor_legion.viewer.marking import Marking
from tests.commands import contents

SHAPE = 600, 700
WHOLE = np.s_[0:600, 0:700]
THREE = Marking().added().added().added()


def dots(marking, *classes, image="a"):
    """A spot of each class, at row 10 and a column of ten times its number."""
    for k in classes:
        marking = marking.spotted(image, SHAPE, 10, 10 * k, k)
    return marking


@pytest.fixture
def pages(tmp_path):
    for name in "ab":
        Image.new("L", SHAPE[::-1]).save(tmp_path / f"{name}.png")
    return {name: open_image(tmp_path / f"{name}.png")[0] for name in "ab"}


@pytest.mark.parametrize("seed", range(3))
def test_a_stroke_marks_the_pixels_within_its_radius(seed):
    rng = np.random.default_rng(seed)
    path, radius = rng.uniform(-100, 800, (4, 2)), rng.uniform(0.5, 30)
    marked = THREE.stroked("a", SHAPE, path, radius, 2).read("a", WHOLE, 1)
    rows, columns = rng.integers(0, SHAPE, (20_000, 2)).T
    distance = shapely.distance(shapely.LineString(path), shapely.points(columns + 0.5, rows + 0.5))
    np.testing.assert_array_equal(marked[rows, columns], 2 * (distance <= radius))


def test_a_change_leaves_the_earlier_marking_alone_and_erased_marks_are_gone():
    before = dots(THREE, 1)
    after = before.stroked("a", SHAPE, [(10, 10)], 5, 0)
    assert (np.count_nonzero(before.read("a", WHOLE, 1)), after.maps) == (9, {})


def test_a_thin_stroke_shows_at_any_zoom():
    marking = THREE.stroked("a", SHAPE, [(515.5, 0.5), (515.5, 599.5)], 0.5, 3)
    shown = marking.read("a", np.s_[128:600, 256:700], 16)
    assert shown.shape == (30, 28)
    assert shown.sum(axis=0).tolist() == [90 * (column == 259 // 16) for column in range(28)]


def test_a_merge_renumbers_the_marks_the_colours_and_the_model():
    def rename_model(_, names):
        return ",".join(names).encode()

    marking = Marking(("pore", "class 2", "grain", "class 4"), {3: "#112233"}, base=b"model")
    merged = dots(marking, 1, 2, 3, 4).renamed(1, "Grain", rename_model)
    assert merged.names == ("grain", "class 2", "class 3")
    assert merged.colours == {1: "#112233"}
    assert merged.base == b"grain,class 2,grain,class 3"
    assert merged.read("a", WHOLE, 1)[10, 10:50:10].tolist() == [1, 2, 1, 3]


def test_whatever_is_done_and_undone_the_folder_reads_back_the_same(tmp_path, pages):
    rng, kept = np.random.default_rng(0), store.Store(tmp_path / "marks")
    history = [THREE]
    for _ in range(40):
        now = history[-1]
        k, other = rng.integers(1, len(now.names) + 1, 2).tolist()
        spot = rng.choice(["a", "b"]).item(), SHAPE, *rng.integers(0, 9, 2).tolist()
        changes = [
            now.spotted(*spot, k),
            now.spotted(*spot, k),
            now.stroked(spot[0], SHAPE, [(0, 0)], 20, 0),
            now.added(),
            now.recoloured(k, "#0a0b0c"),
            now.renamed(k, rng.choice(["=a", "b, c", now.names[other - 1]]).item(), None),
            history[-2 % len(history)],
        ]
        history.append(new := changes[rng.integers(len(changes))])
        kept.save(now, new)
        read, _ = store.load(kept.folder, pages, None)
        assert (read.names, read.colours) == (new.names, new.colours)
        for name in pages:
            np.testing.assert_array_equal(read.read(name, WHOLE, 1), new.read(name, WHOLE, 1))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "b.png", "marks"]


@pytest.mark.parametrize("renames", [0, 1])
def test_a_merge_that_is_cut_short_leaves_the_marks_as_they_were(tmp_path, monkeypatch, renames):
    before, rename = dots(dots(THREE, 1, 2, 3), 3, image="b"), Path.rename
    store.Store(tmp_path / "marks").save(Marking(), before)
    files, done = contents(tmp_path / "marks"), []

    def until_killed(path, target):
        if len(done) == renames:
            raise KeyboardInterrupt
        done.append(rename(path, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", until_killed)
        store.Store(tmp_path / "marks").save(before, before.renamed(2, "class 1", None))
    assert contents(store.Store(tmp_path / "marks").folder) == files


def test_marks_from_another_program_are_taken_over_and_their_files_kept(tmp_path, pages):
    layer = np.zeros((*SHAPE, 4), np.uint8)
    layer[:20, :20], layer[50:70, :20] = (255, 0, 0, 255), (0, 0, 255, 255)
    (tmp_path / "marks").mkdir()
    Image.fromarray(layer).save(tmp_path / "marks" / "a_labels.png")
    files = contents(tmp_path / "marks")
    before, _ = store.load(tmp_path / "marks", pages, None)
    store.Store(tmp_path / "marks").save(before, before.spotted("a", SHAPE, 300, 300, 1))
    after, _ = store.load(tmp_path / "marks", pages, None)
    assert [after.name_at("a", at, at) for at in (5, 300)] == ["red", before.names[0]]
    assert contents(tmp_path / "marks-before-1") == files
