import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.report.thumbnails import _depth, draw_thumbnails, patch_places
from tests.label_maps import blobs, measure, preview_of


def patches(labels):
    """The sheet's patch for each class, where a pixel's grey shows its class."""
    pixels, measured = labels * 100.0, measure(labels)
    encoded = draw_thumbnails(preview_of(labels, pixels), ArraySource(pixels, None), measured)
    sheet = np.asarray(Image.open(io.BytesIO(encoded)))
    unit = sheet.shape[1] // 8
    places = patch_places(measured.shares).items()
    return {k: sheet[y * unit :, x * unit :, 0][:unit, :unit] for k, (x, y) in places}


def test_a_patch_lies_wholly_inside_its_class():
    y, x = np.mgrid[:300, :384]
    rings = np.digitize(np.hypot(y - 150, x - 150), [0, 40, 110])
    greys = {k: np.unique(patch).tolist() for k, patch in patches(rings).items()}
    assert greys == {1: [0], 2: [128], 3: [255]}


def test_depth_is_the_distance_to_another_class_or_to_the_frame():
    classes = blobs(0, (40, 64), 6)
    inside = (np.pad(classes == k, 1) for k in range(1, classes.max() + 1))
    expected = sum(ndimage.distance_transform_cdt(each, "chessboard") for each in inside)
    np.testing.assert_array_equal(_depth(classes), expected[1:-1, 1:-1])


def test_a_speck_of_a_class_is_found():
    labels = np.ones((900, 900), int)
    labels[401:404, 701:704] = 2
    speck = patches(labels)[2]
    assert speck[len(speck) // 2, len(speck) // 2] > 200


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (700, 2)])
def test_thin_images_and_those_without_data(shape):
    assert list(patches(np.ones(shape, int))) == [1]
    assert patches(np.zeros(shape, int)) == {}
