import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.mosaics import Mosaic
from benchmarks.textures import PROCEDURAL, texture
from gabor_legion import ClassModel, GaborLegionError, find_classes, learn_classes, segment
from gabor_legion.measure.score import score

KNOWN = PROCEDURAL[:5]


def mosaics(count, seed):
    """Images with two or three of the known textures, and each pixel's place in KNOWN from 1."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        picks = rng.permutation(len(KNOWN))[: rng.integers(2, 4)]
        names = [KNOWN[pick] for pick in picks]
        mosaic = Mosaic(256, len(picks), seed=rng.integers(999), textures=names)
        yield mosaic.image, picks[mosaic.classes - 1] + 1


@pytest.fixture(scope="module")
def images():
    return [image for image, _ in mosaics(10, seed=0)]


@pytest.fixture(scope="module")
def model(images):
    return find_classes(images)


def classify(model):
    new, truth = zip(*mosaics(5, seed=1), strict=True)
    return np.vstack([segment(image, model=model).classes for image in new]), np.vstack(truth)


def test_one_numbering_holds_on_new_images(model):
    assert len(model.names) == len(KNOWN)
    assert score(*classify(ClassModel.from_json(model.to_json()))).co > 98


def test_the_order_of_the_images_changes_nothing(images, model):
    assert find_classes(images[::-1]).to_json() == model.to_json()


def test_examples_name_and_number_the_classes():
    model = learn_classes({name: [texture(name)[:96, :96]] for name in KNOWN})
    classes, truth = classify(model)
    assert model.names == list(KNOWN)
    assert np.mean(classes == truth) > 0.98


def test_a_foreign_texture_is_unknown(model):
    mosaic = Mosaic(256, 2, textures=[KNOWN[0], PROCEDURAL[-1]])
    unknown = segment(mosaic.image, model=model).classes == len(KNOWN) + 1
    assert np.mean(unknown == (mosaic.classes == 2)) > 0.98


def test_a_model_of_version_1_still_opens():
    model = ClassModel.from_json(Path(__file__).with_name("model-version-1.json").read_bytes())
    mosaic = Mosaic(128, 2, textures=model.names)
    assert np.mean(segment(mosaic.image, model=model).classes == mosaic.classes) > 0.95


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.update(version=3),
        lambda file: file.update(classes=[]),
        lambda file: file["classes"][0]["mean"].pop(),
        lambda file: file["classes"][0].update(cells=0),
        lambda file: file["classes"][0].update(colours={"9999": 1}),
        lambda file: file["classes"][0]["mean"].__setitem__(0, 1e300),
        lambda file: file["gauge"].update(scale=0),
        lambda file: file["gauge"]["levels"]["low"].pop(),
    ],
)
def test_a_damaged_model_of_version_1_is_refused(damage):
    file = json.loads(Path(__file__).with_name("model-version-1.json").read_bytes())
    damage(file)
    with pytest.raises(GaborLegionError, match="model"):
        ClassModel.from_json(json.dumps(file).encode())
