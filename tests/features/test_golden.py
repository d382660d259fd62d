"""Saved models mean what they did only as long as the features keep their values.

If this fails after a change that you meant, raise `features.image.VERSION`, keep older models
working, and save the new version's values with `python -m tests.features.test_golden`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from gabor_legion import Config
from gabor_legion.arrays.sources import ArraySource
from gabor_legion.features.image import NAME, VERSION, image_features

GOLDEN = Path(__file__).with_name(f"{NAME}-{VERSION}.json")
KINDS = "textons", "tone", "context"


def picture():
    """Chirps, a disc and a scrambled grain, by formula so that no library's release changes it."""
    down, right = np.indices((96, 112))
    grain = (down * 7919 + right * 104_729) ** 2 % 1009 / 1009
    chirps = np.sin(right**2 / 110 + down / 5) * (down < 60) + np.sin(down**2 / 130 - right / 7)
    disc = np.hypot(down - 66, right - 40) < 22
    grey = np.where(disc, 60, 130 + 30 * chirps) + 24 * grain
    return np.dstack([grey, 0.8 * grey + 30 * disc, 0.6 * grey + right / 2 + 9 * grain[::-1]])


def values(kind):
    """Each feature's mean and spread, and its moments against a slope down and one across."""
    [block] = getattr(image_features(ArraySource(picture()), Config()), kind)
    found = block.features()
    if kind == "textons":
        planes = dict(enumerate(np.moveaxis(found.vectors, 2, 0)))
    elif kind == "tone":
        planes = dict(enumerate(found.values.reshape(-1, *found.plateau.shape)))
    else:
        planes = dict(zip(found.names, (p for grid in found.grids for p in grid), strict=True))
    return {f"{kind} {name}": summary(plane) for name, plane in planes.items()}


def summary(plane):
    slopes = np.indices(plane.shape) / np.reshape(plane.shape, (2, 1, 1)) - 0.5
    return [
        float(each) for each in (plane.mean(), plane.std(), *(plane * slopes).mean(axis=(1, 2)))
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_the_features_have_the_values_of_their_version(kind):
    golden = {k: v for k, v in json.loads(GOLDEN.read_bytes()).items() if k.startswith(kind)}
    found = values(kind)
    assert list(found) == list(golden)
    assert [name for name in golden if found[name] != pytest.approx(golden[name], abs=1e-3)] == []


if __name__ == "__main__":
    rows = [
        (name, np.round(row, 4).tolist()) for kind in KINDS for name, row in values(kind).items()
    ]
    with GOLDEN.open("x") as file:
        file.write("{\n" + ",\n".join(f' "{name}": {row}' for name, row in rows) + "\n}\n")
