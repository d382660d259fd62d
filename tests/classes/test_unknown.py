"""Unknown means unlike anything taught, and doubt tells a weak result from a sound one."""

import numpy as np
import pytest

from benchmarks.phases import imaged
from gabor_legion import find_classes, learn_classes, segment
from tests.scenes import discs, grains, grating, materials, plate, settings

PATCH = np.s_[40:150, 100:210]


@pytest.fixture(scope="module")
def examples():
    return learn_classes({name: [plate(name, 192)] for name in ("grass", "gravel", "weave")})


@pytest.mark.parametrize(
    "patch", [0, 255, 2 * grating(110, 8, 0) - 128], ids=["black", "white", "striped"]
)
def test_a_foreign_patch_in_grass_is_unknown(examples, patch):
    image, truth = plate("grass")[256:, 256:].copy(), np.ones((256, 256), int)
    image[PATCH], truth[PATCH] = patch, 4
    classes = segment(image, model=examples).classes
    assert np.all(classes[PATCH][10:-10, 10:-10] == 4)
    assert np.mean(classes == truth) > 0.97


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
    assert 0 <= 2 * sound.doubt < lumped.doubt <= 1
    assert lumped.regions.confidence[1] <= 1 - lumped.doubt + 1e-6


@pytest.mark.parametrize("scene", [materials, grains])
def test_doubt_grows_as_noise_drowns_the_image(scene):
    image, truth = scene(0)
    noisy = image + np.random.default_rng(0).normal(0, 120, truth.shape)
    config = settings("links.classes=3")
    assert segment(image, config).doubt < segment(noisy, config).doubt


@pytest.mark.parametrize("name", ["lamellae", "sand"])
def test_a_foreign_texture_of_the_same_contrast_is_unknown(name):
    model = learn_classes({each: [plate(each, 192)] for each in ("brick", "grass", "gravel")})
    image, truth = materials(0, names=["grass", name])
    assert np.mean(segment(image, model=model).classes == 2 * truth) > 0.9
