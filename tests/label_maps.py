"""Label maps with known answers, and the walk over their tiles, for the tests of the outputs."""

import numpy as np
from scipy import ndimage
from skimage.measure import label

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.arrays.windows import windows
from gabor_legion.measure.tally import Tally
from gabor_legion.report.overlay import Preview
from gabor_legion.result import Regions


def blobs(seed, shape=(60, 80), smooth=2.0):
    """Connected regions with holes and gaps of label 0."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), smooth)
    return label(np.digitize(field / field.std(), [-1, 0, 1]), connectivity=1).astype(np.int32)


def regions_of(labels, classes=3):
    """Regions whose classes go round from 1 to `classes`."""
    numbers = np.arange(labels.max() + 1)
    present = numbers > 0
    texture = ((numbers - 1) % classes + 1) * present
    return Regions(texture, 0.9 * present, 45.0 * present, 8.0 * present)


def measure(
    labels, tile=None, *, regions=None, name="image", summary=None, pixels=None, mask=None, **units
):
    pixels = labels if pixels is None else pixels
    source = ArraySource(pixels, mask)
    tally = Tally(regions or regions_of(labels), labels.shape, **units)
    for window in windows(labels.shape, tile or labels.size):
        tally.add(window, labels[window], *source.read(window))
    return tally.result(name, summary or {})


def preview_of(labels, pixels, tile=None, **options):
    preview = Preview(regions_of(labels), labels.shape, **options)
    for window in windows(labels.shape, tile or labels.size):
        preview.add(window, labels[window], pixels[window], None)
    return preview
