import base64
import json
from functools import cache, reduce
from operator import getitem

import numpy as np
import pytest

from benchmarks.painting import strokes
from gabor_legion import ClassModel, GaborLegionError, find_classes, learn_marks, segment
from gabor_legion.features import image as feature_set
from tests.scenes import discs, grains, materials, settings

KINDS = "texture", "tone", "tone and texture", "marks", "corrected"


@cache
def fitted(kind):
    """An image, and a model of it."""
    image, truth = grains(0, 96) if kind in ("tone", "marks") else materials(0, 160)
    if kind == "tone and texture":
        image = materials(1, 320)[0] * discs(320, 320, 140)
    if kind in ("marks", "corrected"):
        base = fitted("texture")[1] if kind == "corrected" else None
        return image, learn_marks([image], [strokes(truth)], model=base)
    return image, find_classes([image], settings(*[f"links.by={kind}"] * (" " not in kind)))


def file_of(kind):
    return json.loads(fitted(kind)[1].to_json())


def arrays(node, path=()):
    """The path to each array of a file, but for the patches, which only a new fit would use."""
    if isinstance(node, dict) and "data" in node:
        yield path
    elif isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            if key != "patches":
                yield from arrays(node[key], (*path, key))


def changed(array, change):
    values = np.frombuffer(base64.b64decode(array["data"]), array["type"]).reshape(array["shape"])
    values = change(values)
    data = base64.b64encode(values.tobytes()).decode()
    array.update(type=values.dtype.str, shape=values.shape, data=data)


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_gives_the_same_file_and_the_same_classes(kind):
    image, model = fitted(kind)
    loaded = ClassModel.from_json(model.to_json())
    assert loaded.by == kind.replace("corrected", "marks")
    assert loaded.to_json() == model.to_json()
    new = image[::-1]
    assert np.array_equal(segment(new, model=loaded).classes, segment(new, model=model).classes)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_keeps_pixels_of_each_class(kind):
    model = fitted(kind)[1]
    kept = {patch.number for patch in model.patches if patch.member.any()}
    assert kept == set(range(1, len(model.names) + 1))


@pytest.mark.parametrize("features", [{"version": feature_set.VERSION + 1}, {"name": "other"}])
def test_a_model_of_other_features_is_refused(features):
    file = file_of("texture")
    file["features"] |= features
    with pytest.raises(GaborLegionError, match="made with the features"):
        ClassModel.from_json(json.dumps(file))


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("tone", lambda model: model.update(names=[])),
        ("tone", lambda model: model["names"].pop()),
        ("texture", lambda model: model["numbers"].pop()),
        ("texture", lambda model: model.update(textures=None)),
        ("tone", lambda model: model["taught"]["perceptron"]["first"].update(data="AAAA")),
        ("tone", lambda model: model["taught"]["perceptron"]["first"].update(type="|O")),
        (
            "tone",
            lambda model: changed(
                model["taught"]["perceptron"]["first"], lambda each: each * np.nan
            ),
        ),
        ("tone", lambda model: model["normalisation"].update(scale=0)),
        ("texture", lambda model: model["bank"].update(orientations=4)),
        ("texture", lambda model: changed(model["textures"]["colours"], np.zeros_like)),
        ("marks", lambda model: model.update(taught=None)),
        ("marks", lambda model: model["taught"].update(smoothing=-1)),
        ("marks", lambda model: model["taught"]["features"].pop()),
        ("marks", lambda model: model["bank"].update(frequencies=[0.25])),
        ("marks", lambda model: changed(model["taught"]["numbers"], lambda numbers: numbers + 1)),
        ("corrected", lambda model: model.update(corrected=[99])),
    ],
)
def test_a_damaged_model_is_refused(kind, damage):
    file = file_of(kind)
    damage(file["model"])
    with pytest.raises(GaborLegionError, match="model"):
        segment(fitted(kind)[0], model=ClassModel.from_json(json.dumps(file)))


@pytest.mark.parametrize(
    "change", [lambda a: a[..., :-1], lambda a: a[:0], np.ravel], ids=["cut", "empty", "flat"]
)
def test_an_array_of_the_wrong_shape_is_refused_or_does_no_harm(change):
    kind = "corrected"  # It has both textures and a perceptron.
    image = fitted(kind)[0][:64, :64]
    for path in arrays(file_of(kind)):
        file = file_of(kind)
        changed(reduce(getitem, path, file), change)
        try:
            model = ClassModel.from_json(json.dumps(file))
        except GaborLegionError:
            continue
        assert segment(image, model=model).classes.min() >= 1, path


@pytest.mark.parametrize("text", [b"", b"[]", b"{}", b"\xff\xfe", b"[" * 100_000])
def test_what_is_no_model_is_refused(text):
    with pytest.raises(GaborLegionError, match="model"):
        ClassModel.from_json(text)
