"""Unknown means unlike anything taught, and doubt tells a weak result from a sound one."""

import numpy as np
import pytest

from benchmarks.phases import imaged
from gabor_legion import find_classes, learn_classes, segment
from tests.scenes import discs, grains, materials, plate, settings

PATCH = np.s_[40:150, 100:210]


@pytest.fixture(scope="module")
def examples():
    return learn_classes({name: [plate(name, 192)] for name in ("grass", "gravel", "weave")})


@pytest.mark.parametrize(("gain", "offset"), [(0.5, 0), (1.2, 0), (0.6, 60)])
def test_a_known_material_under_other_light_is_known(examples, gain, offset):
    image = (gain * plate("gravel")[256:, 256:] + offset).clip(0, 255).astype(np.uint8)
    assert np.mean(segment(image, model=examples).classes == 2) > 0.97


def test_a_foreign_tone_is_unknown_and_counts_as_doubt():
    model = find_classes([grains(seed, 160)[0] for seed in (0, 1)])
    (plain, truth), pore = grains(2), discs(256, 256, 50) == 1
    result = segment(imaged(np.where(pore, 4, truth), [105, 155, 215, 10]), model=model)
    assert np.mean((result.classes == len(model.names) + 1) == pore) > 0.98
    assert result.doubt > pore.mean() > segment(plain, model=model).doubt


def test_two_phases_taken_as_one_are_doubted_more_than_a_right_result():
    image = grains(0)[0]
    sound, lumped = segment(image), segment(image, settings("links.classes=1"))
    assert 0 <= sound.doubt < lumped.doubt <= 1
    assert lumped.regions.confidence[1] < 0.9


@pytest.mark.parametrize("scene", [materials, grains])
def test_doubt_grows_as_noise_drowns_the_image(scene):
    image, truth = scene(0)
    noisy = image + np.random.default_rng(0).normal(0, 120, truth.shape)
    config = settings("links.classes=3")
    assert segment(image, config).doubt < segment(noisy, config).doubt
