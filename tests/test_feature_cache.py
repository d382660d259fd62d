import numpy as np
import pytest

from benchmarks.mosaics import Mosaic
from benchmarks.painting import strokes
from gabor_legion import Config, find_classes, segment, shared
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.feature_cache import FeatureCache
from gabor_legion.features.normalisation import Normalisation
from tests.scenes import grains, settings

TWO_BLOCKS = Mosaic((128, 1100), 3, seed=1)
SCENES = {"textures": (TWO_BLOCKS.image, TWO_BLOCKS.labels), "phases": grains(0, 160)}


@pytest.mark.parametrize(
    ("scene", "corrects"),
    [("textures", False), ("phases", False), ("phases", True), ("textures", True)],
)
def test_it_gives_the_samples_and_classes_of_a_whole_run(scene, corrects):
    (image, truth), config = SCENES[scene], Config()
    source, marks = ArraySource(image[..., None]), ArraySource(strokes(truth)[..., None])
    base = find_classes([image], settings("links.classes=3")) if corrects else None
    common = base.normalisation if base else Normalisation.common([Normalisation.of(source, None)])
    cache = FeatureCache(source, config, common, base)

    sample = cache.sample(marks, images=2)
    direct = shared.sample_image(source, config, common, marks, images=2, base=base)
    for rows in "marked", "rings", "unmarked":
        assert all(map(np.array_equal, getattr(sample, rows), getattr(direct, rows)))

    model = shared.model_from_marks([sample], ["a", "b", "c"], config, common, base=base)
    whole = segment(image, model=model, marks=marks.pixels[..., 0]).classes
    middle = image.shape[1] // 2
    for window in np.s_[0:40, 0:50], np.s_[33:120, middle - 45 : middle + 45]:
        assert np.array_equal(cache.predict(model, window, marks), whole[window])


def test_typical_spots_fall_on_every_class():
    (image, truth), config = SCENES["phases"], Config()
    source = ArraySource(image[..., None])
    sample = FeatureCache(source, config, Normalisation.of(source, None)).sample(None, images=4)
    spots = shared.typical_spots([sample], 12)
    assert len(set(spots)) == len(spots) <= 12
    assert {truth[row, column] for _, row, column in spots} == {1, 2, 3}
