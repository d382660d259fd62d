import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.ndimage import zoom
from skimage.measure import label

from gabor_legion import legion, load_config
from gabor_legion.config import LegionConfig
from gabor_legion.errors import InputError, UsageError
from gabor_legion.legion.equations import Oscillators
from gabor_legion.legion.ode import Simulation
from tests.networks import blocks, links_of

ODE = LegionConfig(engine="ode")
both_engines = pytest.mark.parametrize("engine", ["event", "ode"])


def onsets(firing, cell):
    """The times at which one oscillator jumps up."""
    cells = np.array([cell])
    times = firing.record.knots(cells)
    active = firing.record.activity(times, cells)[:, 0] > 0
    return times[1:][active[1:] & ~active[:-1]]


def closed_form_period(c):
    knee = c.stimulus + 4 + c.w_t - c.w_z
    active = np.log((2 * c.gamma - c.stimulus) / (2 * c.gamma - knee))
    return (np.log(knee / c.stimulus) + active) / c.epsilon


def after(cycles, picture, config):
    simulation = Simulation(links_of(picture), config, None, np.arange(picture.size))
    for _ in range(cycles):
        simulation.run_cycle()
    return simulation.firing()


@pytest.mark.parametrize("neighbours", [4, 8])
@pytest.mark.parametrize("seed", range(4))
def test_both_engines_find_the_connected_groups_of_the_same_links(seed, neighbours):
    picture = np.digitize(zoom(np.random.default_rng(seed).normal(size=(3, 3)), 8), [-0.5, 0.5])
    links = links_of(picture, neighbours)
    for engine in "event", "ode":
        config = LegionConfig(engine=engine, seed=seed, neighbours=neighbours)
        firing = legion.run(links, config, leaders=links.stimulated)
        np.testing.assert_array_equal(firing.groups, label(picture, connectivity=neighbours // 4))


@both_engines
def test_each_group_is_active_alone_at_its_moment(engine):
    picture = blocks(3, 3)
    firing = legion.run(links_of(picture), LegionConfig(engine=engine))
    x = firing.record.activity(firing.moments, np.arange(picture.size))
    np.testing.assert_array_equal(x > 0, picture.ravel() == np.arange(1, 10)[:, None])
    times, z = firing.record.inhibitor()
    assert np.interp(firing.moments, times, z).min() > 0.9


@both_engines
def test_leaders_persist_with_their_followers_and_the_leaderless_stay_silent(engine):
    picture = np.zeros((12, 12), int)
    picture[:4, :4] = picture[3, 4:9] = 1  # a block with a thin tail
    picture[7, :] = 2  # a line: no oscillator is linked on all sides
    picture[10, ::2] = 3  # isolated oscillators
    firing = legion.run(links_of(picture), LegionConfig(engine=engine))
    np.testing.assert_array_equal(firing.groups, picture == 1)
    late = np.linspace(firing.record.duration - 2 * ODE.period, firing.record.duration, 300)
    fired = (firing.record.activity(late, np.arange(picture.size)) > 0).any(axis=0)
    np.testing.assert_array_equal(fired, picture.ravel() == 1)


def test_the_lateral_potential_keeps_a_group_firing_for_good():
    firing = after(20, blocks(1, 1), ODE)
    assert onsets(firing, 0)[-1] > 19 * ODE.period


@both_engines
def test_chosen_leaders_take_the_place_of_the_lateral_potential(engine):
    picture = np.array([[1, 1, 2, 3, 3, 0]])
    leaders = np.array([[0, 1, 0, 1, 0, 1]], bool)
    firing = legion.run(links_of(picture), LegionConfig(engine=engine), leaders=leaders)
    assert firing.groups.tolist() == [[1, 1, 0, 2, 2, 0]]


@pytest.mark.parametrize("constants", [{}, {"epsilon": 0.05, "gamma": 20, "stimulus": 0.3}])
def test_the_event_engines_period_is_the_closed_form(constants):
    config = LegionConfig(**constants)
    links = links_of(blocks(2, 2))
    firing = legion.run(links, config, leaders=links.stimulated)
    assert np.diff(onsets(firing, 0))[-1] == pytest.approx(closed_form_period(config), rel=0.001)
    assert config.period == pytest.approx(closed_form_period(config))


def test_the_ode_engines_period_nears_the_closed_form_as_epsilon_shrinks():
    errors = []
    for epsilon in 0.02, 0.002:
        config = LegionConfig(engine="ode", epsilon=epsilon, rho=0)
        times = onsets(after(12, blocks(1, 1), config), 0)[3:]
        errors.append(abs(np.diff(times).mean() / closed_form_period(config) - 1))
    assert errors[1] < errors[0] < 0.1
    assert errors[1] < 0.02


def test_one_oscillator_follows_the_equations_as_scipy_solves_them():
    c = LegionConfig(engine="ode", rho=0, step=0.002)
    links = links_of([[1]])
    network = Oscillators(links, c, links.stimulated.ravel())

    def slopes(_, state):
        x, y, z = state
        coupling = c.w_t * (x >= c.theta_x) - c.w_z * (z >= c.theta_xz)
        return (
            3 * x - x**3 + 2 - y + c.stimulus + coupling,
            c.epsilon * (c.gamma * (1 + np.tanh(x / c.beta)) - y),
            c.phi * ((x >= c.theta_zx) - z),
        )

    start = network.x[0], network.y[0], 0
    solution = solve_ivp(slopes, (0, 400), start, rtol=1e-7, atol=1e-9, dense_output=True).sol
    ours = []
    while network.time < 390:
        network.advance(500)
        ours.append((network.time, network.x[0], network.y[0]))
    times, *states = np.transpose(ours)
    assert max(states[0]) > 2
    assert np.quantile(abs(solution(times)[:2] - states), 0.98) < 0.05


def test_without_the_inhibitor_groups_stay_in_step_but_do_not_part(caplog):
    picture = blocks(3, 3)
    config = load_config({"legion": {"engine": "ode", "w_z": 0}}).legion
    alone = legion.run(links_of(picture), config)
    for group in range(1, 10):
        [found] = np.unique(alone.groups[picture == group])
        assert found > 0
        assert alone.trace(found)[1].max() > 1
    assert alone.count < 9
    assert f"9 linked groups fire as {alone.count}" in caplog.text
    np.testing.assert_array_equal(after(12, picture, ODE).groups, picture)


@pytest.mark.parametrize("settings", [{"w_z": 0}, {"w_z": 0.05, "engine": "ode"}])
def test_an_inhibitor_that_is_too_weak_is_refused(settings):
    with pytest.raises(UsageError, match="or write 0 with the ode engine"):
        load_config({"legion": settings})


def test_the_event_engine_parts_any_number_of_groups():
    picture = blocks(60, 60, side=3)
    firing = legion.run(links_of(picture), LegionConfig())
    np.testing.assert_array_equal(firing.groups, picture)
    assert np.diff(np.sort(firing.moments)).min() > 1


@pytest.mark.parametrize(("side", "cycles"), [(5, 40), (4, 4)])
def test_the_ode_engine_says_when_there_are_too_many_groups(side, cycles):
    config = LegionConfig(engine="ode", cycles=cycles)
    with pytest.raises(InputError, match=f"cannot keep the image's {side**2} groups.*engine=event"):
        legion.run(links_of(blocks(side, side)), config)


@both_engines
def test_a_seed_fixes_the_course_and_does_not_change_the_groups(engine):
    links = links_of(blocks(2, 3))
    first, again, other = (
        legion.run(links, LegionConfig(engine=engine, seed=s)) for s in (1, 1, 2)
    )
    np.testing.assert_array_equal(first.moments, again.moments)
    assert not np.array_equal(first.moments, other.moments)
    np.testing.assert_array_equal(first.groups, other.groups)
