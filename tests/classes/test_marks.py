"""Classes that a few strokes teach, alone or on top of a model."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.mosaics import Mosaic
from benchmarks.painting import strokes
from gabor_legion import ClassModel, GaborLegionError, find_classes, learn_marks, segment
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.classes.model import overrule
from gabor_legion.pipeline import segment_source
from tests.scenes import MATERIALS, grains, materials, settings, veins


def right(image, truth, model):
    return np.mean(segment(image, model=model).classes == truth)


def numbered_by(model, image, truth):
    """The model's class for each true class, after a 0."""
    classes = segment(image, model=model).classes
    return np.array([0, *(np.bincount(classes[truth == k]).argmax() for k in np.unique(truth))])


@pytest.fixture(scope="module")
def taught():
    image, truth = materials(0)
    return learn_marks([image], [strokes(truth)], names=MATERIALS)


def test_strokes_on_textures_teach_another_image(taught):
    assert right(*materials(1), taught) > 0.97
    assert segment(materials(1)[0], model=taught).by == "marks"


def test_strokes_on_flat_phases_teach_another_image():
    image, truth = grains(0)
    assert right(*grains(1), learn_marks([image], [strokes(truth)])) > 0.97


def test_strokes_on_thin_veins_keep_them():
    image, truth = veins(4)
    found = segment(image, marks=strokes(truth)).classes == 2
    assert np.sum(found & (truth == 2)) / np.sum(found | (truth == 2)) > 0.8


def test_one_class_may_be_two_textures():
    image, truth = materials(0)
    meant = np.array([0, 1, 2, 1])
    assert np.mean(segment(image, marks=meant[strokes(truth)]).classes == meant[truth]) > 0.97


def test_a_whole_mask_teaches_like_strokes():
    image, truth = grains(0, 160)
    assert right(*grains(1, 160), learn_marks([image], [truth])) > 0.97


def test_a_marked_pixel_keeps_its_class_even_if_it_is_wrong_and_alone():
    image, truth = materials(0)
    marks = strokes(truth)
    marks[5::50, 5::50] = truth[5::50, 5::50] % 3 + 1
    classes = segment(image, marks=marks).classes
    assert np.array_equal(classes[marks > 0], marks[marks > 0])
    assert np.mean(classes == truth) > 0.95


def test_class_k_stays_k_across_gaps_in_the_numbering():
    image, truth = grains(0, 160)
    numbers = np.array([0, 7, 2, 5])
    result = segment(image, marks=numbers[strokes(truth)])
    assert len(result.model.names) == 7
    assert np.mean(result.classes == numbers[truth]) > 0.97


def test_marks_of_one_class_or_only_where_there_is_no_data_are_refused():
    image, truth = grains(0, 64)
    for mask, marks in (None, truth == 1), (truth == 1, truth):
        with pytest.raises(GaborLegionError, match="at least two"):
            segment(image, marks=marks, mask=mask)


def test_tiles_give_the_classes_of_one_piece(taught):
    mosaic = Mosaic((200, 1100), 5, seed=1, textures=["lamellae", "sand"])
    image, marks = mosaic.image, strokes(mosaic.classes + 1, 1)
    whole = segment(image, model=taught, marks=marks)
    source, painted = ArraySource(image[..., None]), ArraySource(marks[..., None])
    tiled = segment_source(source, settings(), model=taught, marks=painted, tile_size=256)
    assert all(np.array_equal(labels, whole.labels[window]) for window, labels in tiled.tiles())
    assert np.mean(whole.classes == mosaic.classes + 1) > 0.97


def test_marks_add_a_class_to_a_taught_model_and_keep_the_rest(taught):
    image, truth = materials(2, names=[*MATERIALS, "weave"])
    model = learn_marks([image], [strokes(truth) * (truth == 4)], model=taught)
    assert model.names[:3] == list(MATERIALS)
    assert right(image, truth, model) > 0.95
    assert right(*materials(1), model) > 0.97


@pytest.mark.parametrize(("scene", "by"), [(materials, "texture"), (grains, "tone")])
def test_marks_split_a_class_of_a_found_model_and_keep_the_other(scene, by):
    image, truth = scene(0)
    base = find_classes([image], settings(f"links.by={by}", "links.classes=2"))
    numbers = numbered_by(base, image, truth)
    hidden = max(k for k in (1, 2, 3) if np.sum(numbers == numbers[k]) == 2)
    numbers[hidden] = 3
    model = learn_marks([image], [3 * (strokes(truth) == hidden)], model=base)
    assert right(image, numbers[truth], model) > 0.95
    other, other_truth = scene(1)
    assert right(other, numbers[other_truth], model) > 0.95


def test_marks_add_a_class_to_a_model_of_version_1():
    base = ClassModel.from_json((Path(__file__).parents[1] / "model-version-1.json").read_bytes())
    image, truth = materials(0, names=[*base.names, "ripples"])
    model = learn_marks([image], [strokes(truth) * (truth == 3)], model=base)
    assert right(image, truth, ClassModel.from_json(model.to_json())) > 0.95


def test_classes_with_one_name_are_one_class(taught):
    merged = taught.renamed(["rough", "striped", "rough"])
    image, truth = materials(1)
    assert merged.names == ["rough", "striped"]
    assert right(image, np.array([0, 1, 2, 1])[truth], merged) > 0.97


@pytest.mark.parametrize("scene", [materials, grains])
def test_merging_found_classes_only_renumbers_them(scene):
    image = scene(0)[0]
    model = find_classes([image])
    before = segment(image, model=model).classes
    after = segment(image, model=model.renamed(["a", "b", "a"])).classes
    assert np.mean(after == np.array([0, 1, 2, 1])[before]) > 0.999


@pytest.mark.parametrize("names", [["a", "b"], ["a", "b", " Unknown"], ["a", "b", ""]])
def test_wrong_names_are_refused(taught, names):
    with pytest.raises(GaborLegionError, match="name"):
        taught.renamed(names)


def test_a_correction_moves_pixels_only_to_a_marked_class():
    found, taught = np.array([1, 1, 2, 2, 3]), np.array([1, 2, 1, 3, 1])
    overrule(found, taught, [2])
    assert found.tolist() == [1, 2, 2, 2, 3]
