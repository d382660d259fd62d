"""The hand-written k-means and Ward's clustering, against scipy."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from scipy.cluster.vq import kmeans2, vq

from gabor_legion.classes.kmeans import kmeans, nearest
from gabor_legion.classes.texture import seeds


def clouds(seed):
    rng = np.random.default_rng(seed)
    return np.float32(rng.normal(0, 10, (5, 3)).repeat(60, axis=0) + rng.normal(0, 0.3, (300, 3)))


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_parts_the_clouds_and_scipy_cannot_improve_on_it(seed):
    points = clouds(seed)
    centres = kmeans(points, 8)
    assert np.array_equal(nearest(points, centres), vq(points, centres)[0])
    assert len(set(zip(nearest(points, centres), np.arange(300) // 60, strict=True))) == 8
    polished = kmeans2(points, centres, minit="matrix")[0]
    assert np.sum(vq(points, centres)[1] ** 2) < 1.01 * np.sum(vq(points, polished)[1] ** 2)


def test_kmeans_gives_no_more_centres_than_there_are_different_points():
    assert sorted(kmeans(np.float32([[1], [4], [1], [4]]), 3).ravel()) == [1, 4]


@pytest.mark.parametrize("seed", range(4))
def test_without_its_preference_for_neighbours_wards_clustering_is_scipys(seed):
    points = np.random.default_rng(seed).normal(size=(80, 4)).astype(np.float32)
    parent, touch = np.arange(80), np.ones((80, 80), bool)
    seeds._cluster(points.T.copy(), np.ones(80, np.float32), touch, 80 - 7, parent)
    for _ in range(7):
        parent = parent[parent]
    expected = fcluster(ward(points), 7, "maxclust")
    assert len(set(parent)) == len(set(zip(parent, expected, strict=True))) == 7
