"""One material keeps its class however its images are lit or stored."""

import numpy as np
import pytest

from benchmarks.painting import strokes
from benchmarks.phases import imaged
from gabor_legion import find_classes, learn_classes, learn_marks, segment
from gabor_legion.measure.score import score
from tests.scenes import MATERIALS, assert_right, classify, grains, materials, plate


def stored(gain, offset=0, dtype=np.uint8):
    """A gain for each of three bands makes a colour image."""

    def store(grey):
        values = np.multiply.outer(grey.astype(float), gain) + offset
        return values.round().clip(0, np.iinfo(dtype).max).astype(dtype)

    return store


WHITE = np.ones(3)
FOLDERS = {
    "exposure": [stored(gain) for gain in (1, 0.5, 0.7, 1.3)],
    "bit depths": [stored(1), stored(16, 0, "u2"), stored(16, 2000, "u2"), stored(257, 0, "u2")],
    "gain and cast": [
        stored(WHITE),
        stored(0.16 * WHITE),
        stored([1.06, 1, 0.92]),
        stored(64 * WHITE, 0, "u2"),
    ],
}


def folder(kind, scene):
    scenes = [scene(seed, 224) for seed in range(len(FOLDERS[kind]))]
    images = [store(image) for store, (image, _) in zip(FOLDERS[kind], scenes, strict=True)]
    return images, [truth for _, truth in scenes]


@pytest.mark.parametrize("scene", [materials, grains])
@pytest.mark.parametrize("kind", FOLDERS)
def test_shared_classes_hold_over_the_folder(kind, scene):
    images, truths = folder(kind, scene)
    model = find_classes(images)
    assert len(model.names) == 3
    assert score(classify(images, model), np.vstack(truths)).co >= 97


@pytest.mark.parametrize("kind", FOLDERS)
def test_examples_hold_over_the_folder(kind):
    images, truths = folder(kind, materials)
    model = learn_classes({name: [FOLDERS[kind][0](plate(name, 128))] for name in MATERIALS})
    assert np.mean(classify(images, model) == np.vstack(truths)) >= 0.97


@pytest.mark.parametrize("kind", FOLDERS)
def test_marks_on_one_image_hold_over_the_folder(kind):
    images, truths = folder(kind, grains)
    model = learn_marks(images, [strokes(truths[0]), None, None, None])
    assert np.mean(classify(images, model) == np.vstack(truths)) >= 0.97


@pytest.mark.parametrize("marked", [False, True], ids=["shared", "marks"])
@pytest.mark.parametrize("phase", [1, 3], ids=["dark", "bright"])
def test_a_field_of_only_one_phase_stays_that_phase(marked, phase):
    (one, truth), (other, other_truth) = grains(0, 160), grains(1, 160)
    only = np.full((160, 160), phase)
    images = [one, other, imaged(only, [105, 155, 215], seed=2)]
    model = learn_marks(images, [strokes(truth), None, None]) if marked else find_classes(images)
    assert_right(classify(images, model), np.vstack([truth, other_truth, only]), co=96)


@pytest.mark.parametrize("scene", [materials, grains])
def test_a_blank_frame_makes_no_class_and_no_input_is_unknown(scene):
    (one, truth), (other, other_truth) = scene(0, 224), scene(1, 224)
    images = [one, other, np.zeros_like(one), np.full_like(one, 255)]
    model = find_classes(images)
    assert len(model.names) == 3
    assert_right(classify(images[:2], model), np.vstack([truth, other_truth]))
    assert all(segment(blank, model=model).classes.max() <= 3 for blank in images[2:])
