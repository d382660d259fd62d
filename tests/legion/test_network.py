import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gabor_legion import legion
from gabor_legion.config import LegionConfig
from gabor_legion.errors import UsageError


@pytest.mark.parametrize(("engine", "size"), [("event", 300), ("ode", 14)])
@pytest.mark.parametrize("seed", range(3))
def test_any_graph_fires_in_its_connected_components(engine, size, seed):
    pairs = np.random.default_rng(seed).integers(size, size=(size * 3 // 4, 2))
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(size, size))
    network = legion.Network(pairs, np.ones(size, bool))
    firing = legion.run(network, LegionConfig(engine=engine), leaders=network.stimulated)
    np.testing.assert_array_equal(firing.group_of, connected_components(graph, False)[1] + 1)


def test_repeated_links_loops_and_links_to_the_unstimulated_do_not_count():
    network = legion.Network([(0, 1), (1, 0), (1, 1), (1, 2), (1, 3)], [1, 1, 0, 1])
    assert network.degree.tolist() == [1, 2, 1, 1]
    assert network.components().tolist() == [1, 1, 0, 1]


def alone():
    return legion.Network([], [True])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: legion.Network([(0, 2)], [1, 1]), "from 0 to 1"),
        (lambda: legion.Network([(0, -1)], [1, 1]), "from 0 to 1"),
        (lambda: legion.Network([(0, 0.5)], [1, 1]), "whole numbers"),
        (lambda: legion.Network([0, 1], [1, 1]), "pairs"),
        (lambda: legion.Network([], [1], neighbours=0), "neighbours"),
        (lambda: legion.Links(np.full((2, 3, 3), 0.5)), "booleans"),
        (lambda: legion.Links(np.ones((2, 3, 3), bool), np.ones((3, 4))), "stimulated is shaped"),
        (lambda: legion.run(alone(), LegionConfig(), leaders=[1, 1]), "leaders is shaped"),
        (lambda: legion.run(alone(), LegionConfig()).trace(1), "no group 1"),
        (lambda: legion.run(legion.Network([], [1], neighbours=8), LegionConfig(w_t=8)), "w_t"),
    ],
)
def test_a_wrong_network_is_refused(call, cause):
    with pytest.raises(UsageError, match=cause):
        call()
