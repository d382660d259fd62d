import numpy as np
import pytest
from scipy import ndimage

from gabor_legion.classes.texture.boxes import Boxes


def planes(boxes, values, outside=0):
    """The values of each box, laid out on the whole grid."""
    laid = np.full((len(boxes.shapes), np.prod(boxes.grid)), outside, values.dtype)
    laid[np.arange(len(laid)).repeat(np.diff(boxes.starts)), boxes.cells] = values
    return laid.reshape(-1, *boxes.grid)


@pytest.mark.parametrize("seed", range(4))
def test_boxes_do_what_a_whole_plane_for_each_class_would(seed):
    rng, reach = np.random.default_rng(seed), seed
    maps = rng.choice([-1, -1, 0, 1, 3, 4], (2, 3, 4)).repeat(6, axis=1).repeat(5, axis=2)
    boxes = Boxes.around(maps, 5, reach)
    own = np.array([(maps == k).any(axis=0) for k in range(5)])
    near = ndimage.maximum_filter(own, 2 * reach + 1, axes=(1, 2))
    assert np.array_equal(planes(boxes, boxes.near), near)
    assert np.array_equal(planes(boxes, boxes.owns(maps[0])), [maps[0] == k for k in range(5)])

    values = rng.random(len(boxes.cells), np.float32)
    whole = planes(boxes, values)
    assert boxes.total(values) == pytest.approx(whole.sum(axis=0).take(boxes.cells), rel=1e-5)
    winner, lead = boxes.best(values)
    assert np.array_equal(winner, np.where(whole.any(axis=0), whole.argmax(axis=0), -1))
    assert lead == pytest.approx(np.diff(np.sort(whole, axis=0)[-2:], axis=0)[0])
    for plane, smooth in zip(whole, planes(boxes, boxes.blur(values, 1.5)), strict=True):
        for box in ndimage.find_objects(np.int8(plane > 0)):
            expected = ndimage.gaussian_filter(plane[box], 1.5, mode="nearest", radius=4)
            assert smooth[box] == pytest.approx(expected, abs=1e-5)
