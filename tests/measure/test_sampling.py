import numpy as np
import pytest
from scipy.stats import chisquare

from gabor_legion.arrays.sources import ArraySource
from gabor_legion.measure.ground import PixelAreas
from gabor_legion.measure.sampling import ClassMap, allocate, spread

ROOM = np.full(4, 1000)


def test_rare_classes_get_more_than_their_share_and_empty_ones_nothing():
    counts = allocate(np.array([0, 81.0, 1, 1e-6]), np.zeros(4, int), ROOM, 58)
    assert counts.tolist() == [0, 54, 2, 2]
    assert allocate(np.array([0, 81.0, 1, 0]), counts, ROOM, 56).tolist() == [0, 54, 2, 0]


def test_a_class_gets_no_more_points_than_it_has_room_for():
    assert allocate(np.ones(2), np.zeros(2, int), np.array([1, 99]), 20).tolist() == [1, 19]


def test_images_get_points_by_their_area_of_the_class():
    areas = np.array([[0, 1.0, 0], [0, 0, 5], [0, 3, 5]])
    images, classes, _ = spread(areas, np.array([0, 40, 10]), np.random.default_rng(0))
    assert [np.bincount(images[classes == k]).tolist() for k in (1, 2)] == [[10, 0, 30], [0, 5, 5]]


@pytest.mark.parametrize("stretch", [0, 1])
def test_every_spot_of_a_class_is_as_likely_as_any_other(stretch):
    random = np.random.default_rng(0)
    classes = random.integers(0, 3, (4, 1100), np.uint8)

    def ground(x, y):
        return np.sqrt(1 + stretch * x / 100)[..., None, None] * np.eye(2)

    class_map = ClassMap(
        ArraySource(classes), "", PixelAreas(ground, classes.shape) if stretch else None
    )
    wanted = np.repeat([1, 2], 20_000)
    rows, columns = class_map.locate(wanted, random.random(len(wanted))).T
    assert (classes[rows, columns] == wanted).all()
    areas = (
        ((classes == 1) * (1 + stretch * (np.arange(1100) + 0.5) / 100)).reshape(4, 22, 50).sum(2)
    )
    assert class_map.sizes()[:, 1].sum() == pytest.approx(areas.sum())
    met = np.bincount((rows * 22 + columns // 50)[wanted == 1])
    assert chisquare(met, areas.ravel() / areas.sum() * met.sum()).pvalue > 0.01
