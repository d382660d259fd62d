import base64
import json
from functools import cache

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
    image, truth = grains(0, 96) if kind in ("tone", "marks", "corrected") else materials(0, 160)
    if kind == "tone and texture":
        image = image * (1 - discs(160, 160, 40)).astype(np.uint8)
    if kind in ("marks", "corrected"):
        base = fitted("tone")[1] if kind == "corrected" else None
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


@pytest.mark.parametrize("features", [{"version": feature_set.VERSION + 1}, {"name": "other"}])
def test_a_model_of_other_features_is_refused(features):
    file = file_of("texture")
    file["features"] |= features
    with pytest.raises(GaborLegionError, match="made with the features"):
        ClassModel.from_json(json.dumps(file))


@pytest.mark.parametrize("text", [b"", b"[]", b"{}", b"\xff\xfe", b"[" * 100_000])
def test_what_is_no_model_is_refused(text):
    with pytest.raises(GaborLegionError, match="model"):
        ClassModel.from_json(text)
