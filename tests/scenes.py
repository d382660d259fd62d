"""Small pictures whose truth is known. The shipped weights were fitted on none of them."""

import numpy as np

from benchmarks.mosaics import Mosaic
from benchmarks.phases import imaged, relief
from benchmarks.textures import PHOTOGRAPHS, photograph, texture
from gabor_legion import load_config, segment
from gabor_legion.measure.score import score

MATERIALS = "gravel", "lamellae", "sand"


def settings(*changes, preset=None):
    return load_config(preset, changes)


def plate(name, side=None):
    return (photograph if name in PHOTOGRAPHS else texture)(name)[:side, :side]


def painted(truth, *names):
    """Each value k of the truth shows the texture `names[k]`."""
    rows, columns = truth.shape
    return np.choose(truth, [plate(name)[:rows, :columns] for name in names])


def discs(side, pitch, radius):
    return (np.hypot(*(np.mgrid[:side, :side] % pitch - pitch / 2 + 0.5)) < radius).astype(int)


def grating(side, wavelength, degrees):
    down, right = np.mgrid[:side, :side]
    along = right * np.cos(np.radians(degrees)) - down * np.sin(np.radians(degrees))
    return 128 + 60 * np.cos(2 * np.pi * along / wavelength)


def materials(seed, side=256, names=MATERIALS):
    """A mosaic with a region of each texture, and each pixel's place in `names` from 1."""
    mosaic = Mosaic(side, len(names), seed=seed, textures=[*map(plate, names)])
    return mosaic.image, mosaic.classes


def grains(seed, side=256):
    """Three flat phases with winding edges, from dark to bright, and their truth."""
    truth = 1 + (relief(side, 7, seed) > 0.3)
    truth[relief(side, 6, seed + 100) > 1.4] = 3
    return imaged(truth, [105, 155, 215], seed), truth


def veins(width, side=256):
    """Dark waving veins in a flat matrix, and their truth."""
    down, right = np.indices((side, side))
    truth = 1 + ((down + right / 3 + 6 * np.sin(right / 20)) % 52 < width)
    return imaged(truth, [160, 75]), truth


def assert_right(classes, truth, *, co=97, miou=90):
    """Also that there are as many classes as in the truth, whose 0 is left out."""
    marks = score(classes, truth, ignore=0)
    assert (marks.segments, marks.co >= co, marks.miou >= miou) == (marks.regions, True, True), (
        marks
    )


def classify(images, model):
    """The images' class maps, one below the other."""
    return np.vstack([segment(image, model=model).classes for image in images])
