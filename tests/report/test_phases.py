import numpy as np
import pytest

from gabor_legion import legion
from gabor_legion.config import LegionConfig
from gabor_legion.report.palette import colours
from gabor_legion.report.phases import animation, phase_sheet, snapshots, title
from tests.networks import blocks, links_of


def run(picture, engine="event"):
    return legion.run(links_of(picture), LegionConfig(engine=engine))


@pytest.mark.parametrize("engine", ["event", "ode"])
def test_snapshots_show_a_random_start_and_then_each_group_in_its_turn(engine):
    picture = blocks(2, 3)
    shown = snapshots(run(picture, engine))
    assert shown["time"][0] == 0
    assert (np.diff(shown["time"]) > 0).all()
    assert np.unique(shown["x"][0]).size > picture.size / 2
    assert sorted(shown["group"]) == list(range(7))
    np.testing.assert_array_equal(shown["x"][1:] > 0, picture == shown["group"][1:, None, None])


def test_of_many_groups_the_twelve_largest_are_shown_and_the_total_is_stated():
    stripes = np.tile(np.arange(1, 21).repeat(np.arange(3, 23)), (5, 1))
    firing = run(stripes)
    assert sorted(snapshots(firing)["group"][1:]) == list(range(9, 21))
    assert title(firing.count, 12) == "20 groups take turns; these are the 12 largest"


def test_the_sheet_draws_each_group_in_its_own_colour_and_at_its_own_size():
    picture = np.tile([1] * 10 + [2] * 30, (40, 1))
    pixels = np.asarray(phase_sheet(run(picture)).convert("RGB")).reshape(-1, 3).astype(float)
    hues = pixels / np.linalg.norm(pixels, axis=1, keepdims=True)
    areas = [np.sum(hues @ colour > 0.999 * np.linalg.norm(colour)) for colour in colours(2)[1:]]
    assert areas[1] / areas[0] == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize("engine", ["event", "ode"])
@pytest.mark.parametrize("picture", [[[0]], [[1]], np.ones((3, 900), int), np.ones((900, 3), int)])
def test_silent_and_thin_networks_give_a_sheet_of_ordinary_size(picture, engine):
    if engine == "ode" and np.size(picture) > 1:
        picture = picture[:40, :40]
    width, height = phase_sheet(run(picture, engine)).size
    assert width == 520
    assert 100 < height < 500


def test_the_animation_lights_every_group():
    frames = animation(run(blocks(1, 2)))
    red = np.array([np.asarray(frame.convert("RGB"))[0, [0, -1], 0] for frame in frames])
    assert {tuple(lit) for lit in (red > 150).tolist()} == {(0, 0), (0, 1), (1, 0)}


def test_a_number_keeps_its_colour_and_no_two_are_alike():
    np.testing.assert_array_equal(colours(5), colours(100)[:6])
    assert len(np.unique(colours(100), axis=0)) == 101
