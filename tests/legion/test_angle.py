import numpy as np
import pytest

from gabor_legion.legion.angle import angle_links, similarity


def test_similarity_is_the_cosine_of_the_angle_whatever_the_common_phase():
    real, imaginary = np.random.default_rng(0).normal(size=(2, 2, 3, 10))
    these, those = (real + 1j * imaginary) / np.sqrt((real**2 + imaginary**2).sum(1, keepdims=True))
    angles = [0, 30, 60]
    expected = [abs(np.vdot(*pair)) for pair in zip(those.T, these.T, strict=True)]
    np.testing.assert_allclose(similarity(these, those, angles), expected)
    np.testing.assert_allclose(similarity(these, these * np.exp(2j), angles), 1)


def test_filters_that_face_opposite_ways_agree_on_one_wave():
    here = np.array([[0.8], [0.6]], complex)
    there = here * np.exp([[1j], [-1j]])
    assert similarity(here, there, [0, 135]) == pytest.approx(1)


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("threshold", [0.999, None])
def test_a_gradual_border_is_cut_and_its_cells_join_the_nearer_side(threshold, neighbours):
    turn = np.tile(np.pi / 4 * (1 + np.tanh((np.arange(60) - 29.5) / 3)), (20, 1))
    textons = np.stack([np.cos(turn), np.sin(turn)])
    links = angle_links(textons, [0, 90], threshold=threshold, neighbours=neighbours)
    groups = links.components()[links.grid]
    assert groups.tolist() == [[1] * 30 + [2] * 30] * 20
