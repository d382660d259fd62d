import numpy as np
import pytest

from gabor_legion.classes.matching import OwnClasses, match_classes


@pytest.mark.parametrize("count", [None, 4])
@pytest.mark.parametrize("seed", range(3))
def test_each_images_classes_are_matched_to_their_kinds(seed, count):
    rng = np.random.default_rng(seed)
    kinds = [rng.permutation(4)[: rng.integers(2, 4)] for _ in range(12)]
    centres = rng.normal(0, 2, (4, 10))
    images = [
        OwnClasses(
            centres[own] + rng.normal(0, 0.2, (len(own), 10)),
            np.ones((len(own), 10)),
            rng.dirichlet(np.full(len(own), 5)),
        )
        for own in kinds
    ]
    matches = np.concatenate(match_classes(images, count))
    assert len(set(matches)) == len(set(zip(matches, np.concatenate(kinds), strict=True))) == 4
