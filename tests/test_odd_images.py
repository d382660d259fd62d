"""Odd images and settings on every path give a whole result, with no warning."""

import numpy as np
import pytest

from gabor_legion import ClassModel, find_classes, learn_marks, segment
from tests.scenes import grains, settings

IMAGE, TRUTH = grains(0, 72)
RNG = np.random.default_rng(0)
ODD = {
    "1 x 1": IMAGE[:1, :1],
    "1 x 2": IMAGE[:1, :2],
    "one row": IMAGE[:1],
    "three columns": np.tile(IMAGE[:, :3], (4, 1)),
    "constant": np.full((40, 40, 3), 7, np.uint8),
    "zeros": np.zeros((40, 40)),
    "true and false": TRUTH == 1,
    "two pixels of data": np.where(np.arange(72**2).reshape(72, 72) % 3000 == 70, IMAGE, np.nan),
    "scattered gaps": np.where(RNG.random(IMAGE.shape) < 0.5, np.nan, IMAGE),
    "huge": IMAGE * 1e34,
    "minute": IMAGE * 1e-30,
    "far from zero": IMAGE.astype(np.int64) - 2**40,
    "40 bands": IMAGE[..., None] * RNG.random(40) + RNG.normal(size=(72, 72, 40)),
    "a dead band": np.dstack([IMAGE, 0 * IMAGE]),
}
SETTINGS = [
    ["textons.scale=0.5"],
    ["textons.scale=3"],
    ["textons.scale=64"],
    ["bank.frequencies=[0.25]", "bank.orientations=1"],
    ["bank.frequencies=[0.5, 0.01]", "bank.orientations=[10, 20]", "textons.m=1"],
    ["textons.cell=1", "textons.orientation=ignore"],
    ["textons.cell=7", "textons.pooling=8"],
    ["textons.cell=64"],
    ["links.min_area=1000000"],
]


def alone(image, *changes):
    return segment(image, settings(*changes), channel_axis=axis_of(image))


def by_tone(image, *changes):
    return alone(image, "links.by=tone", *changes)


def shared(image, *changes):
    config = settings(*changes)
    model = find_classes([image, image[::-1]], config, channel_axis=axis_of(image))
    return by_saved(image, config, model)


def marked(image, *changes):
    """The first pixel that has data is marked as one class, and the last as another."""
    marks, config = np.zeros(image.shape[:2], int), settings(*changes)
    first, last = np.flatnonzero(has_data(image))[[0, -1]]
    marks.flat[first] = 1
    other = np.where(np.arange(marks.size).reshape(marks.shape) == last, 2, 0)
    model = learn_marks([image, image], [marks, other], config, channel_axis=axis_of(image))
    return by_saved(image, config, model)


def by_saved(image, config, model):
    model = ClassModel.from_json(model.to_json())
    return segment(image, config, model=model, channel_axis=axis_of(image))


def axis_of(image):
    return -1 if image.ndim == 3 else None


def has_data(image):
    return np.isfinite(np.atleast_3d(image)).all(axis=2)


def assert_whole(result, image):
    assert np.array_equal(result.classes > 0, has_data(image))
    assert 0 <= result.doubt <= 1
    assert np.all((result.regions.confidence >= 0) & (result.regions.confidence <= 1))


@pytest.mark.parametrize("path", [alone, by_tone, shared, marked])
@pytest.mark.parametrize("name", ODD)
def test_an_odd_image(name, path):
    assert_whole(path(ODD[name]), ODD[name])


@pytest.mark.parametrize("path", [alone, shared, marked])
@pytest.mark.parametrize("changes", SETTINGS, ids=" ".join)
def test_odd_settings(changes, path):
    assert_whole(path(IMAGE, *changes), IMAGE)


@pytest.mark.parametrize("path", [alone, by_tone, shared])
@pytest.mark.parametrize("name", ["1 x 1", "constant", "true and false"])
def test_more_classes_are_asked_for_than_there_are(name, path):
    assert_whole(path(ODD[name], "links.classes=5"), ODD[name])


def test_256_tones_keep_their_numbers():
    colours = np.reshape(np.indices((8, 8, 4)).T, (16, 16, 3)) * 30
    result = by_tone(colours.repeat(12, 0).repeat(12, 1).astype(np.uint8), "links.classes=256")
    assert result.classes.max() == 256
    assert np.all(result.classes > 0)


def test_marks_of_the_highest_classes_keep_their_numbers():
    numbers = np.array([0, 1, 253, 254])
    assert np.array_equal(segment(IMAGE, marks=numbers[TRUTH]).classes, numbers[TRUTH])
