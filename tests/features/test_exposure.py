"""One material keeps its class however its images are lit or stored."""

import numpy as np
import pytest

from gabor_legion import learn_classes
from tests.scenes import MATERIALS, classify, materials, plate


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


@pytest.mark.parametrize("kind", FOLDERS)
def test_examples_hold_over_the_folder(kind):
    images, truths = folder(kind, materials)
    model = learn_classes({name: [FOLDERS[kind][0](plate(name, 128))] for name in MATERIALS})
    assert np.mean(classify(images, model) == np.vstack(truths)) >= 0.97
