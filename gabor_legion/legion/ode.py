"""Integrate until the groups take turns, and read them from the inhibitor's pulses."""

import logging

import numpy as np

from gabor_legion.config import LegionConfig
from gabor_legion.errors import InputError
from gabor_legion.legion.equations import Oscillators
from gabor_legion.legion.firing import Firing, read_groups, watch
from gabor_legion.legion.network import Network
from gabor_legion.legion.records import FrameRecord

MEMORY = 3
"""Oscillators are one group if their last MEMORY firings fell in the same pulses."""

WATCHED_SIDE = 256
"""The record holds at most this many cells along each side of the grid."""

FRAMES_PER_PERIOD = 100

log = logging.getLogger(__name__)


def simulate(network: Network, config: LegionConfig, leaders: np.ndarray | None) -> Firing:
    """Run until each linked set with a leader is in step and, with an inhibitor, fires alone.

    The links say only when to stop. Raises `InputError` if the constants cannot get that far.
    """
    components = network.components()
    led = components[network.natural_leaders(config) if leaders is None else leaders]
    linked, firsts = read_groups(components * np.isin(components, led))
    if config.w_z and firsts.size > config.period / config.active_time:
        raise _too_many_groups(firsts.size, config, "")

    simulation = Simulation(network, config, leaders, traced=firsts)
    for _ in range(config.cycles):
        simulation.run_cycle()
        firing = simulation.firing()
        found = firing.group_of[firsts]
        in_step = found.all() and np.array_equal(firing.group_of, np.r_[0, found][linked])
        if in_step and np.unique(firing.moments).size == firsts.size:
            return firing
        if in_step and not config.w_z:
            log.warning(
                "Without the inhibitor (legion.w_z is 0), %d linked groups fire as %d.",
                firsts.size,
                firing.count,
            )
            return firing
    raise _too_many_groups(firsts.size, config, f" in {config.cycles} cycles (legion.cycles)")


class Simulation:
    """A running network, with a reader that sees nothing but who fires in which pulse.

    It records a sample of the grid, and the oscillators in `traced`, which must be ascending.
    """

    def __init__(
        self, network: Network, config: LegionConfig, leaders: np.ndarray | None, traced: np.ndarray
    ) -> None:
        self.oscillators = Oscillators(network, config, leaders)
        self._grid, self._traced = network.grid, traced
        self._watched = network.grid.take(watch(network.grid.shape, WATCHED_SIDE))
        self._recorded = np.r_[self._watched.ravel(), traced]
        self._frame_steps = max(1, round(config.period / FRAMES_PER_PERIOD / config.step))
        self._last_pulses = np.zeros((MEMORY, network.size), np.int32)
        # When each pulse ended, and when the most oscillators were active in it.
        self._ends, self._peaks = [0.0], [0.0]
        self._peak = 0, 0.0
        self._times: list[float] = []
        self._frames: list[np.ndarray] = []
        self._z: list[float] = []
        self._record_frame()

    def run_cycle(self) -> None:
        """Run for one period."""
        oscillators = self.oscillators
        until = oscillators.time + oscillators.config.period
        while oscillators.time < until:
            steps = self._frame_steps
            while steps:
                steps -= oscillators.advance(steps)
                if not oscillators.inhibited and oscillators.fired.any():
                    self._close_pulse()
            self._record_frame()

    def firing(self) -> Firing:
        """The groups as they stand. Whatever has not fired MEMORY times is silent."""
        signature = np.zeros(self._last_pulses.shape[1], np.int64)
        for pulses in self._last_pulses:
            signature = np.unique(signature * len(self._ends) + pulses, return_inverse=True)[1] + 1
        group_of, firsts = read_groups(signature * self._last_pulses.all(axis=0))
        return Firing(
            groups=group_of[self._grid],
            group_of=group_of,
            firsts=firsts,
            moments=np.array(self._peaks)[self._last_pulses[-1, firsts]],
            watched=group_of[self._watched],
            traced=self._watched.size + np.searchsorted(self._traced, firsts),
            record=FrameRecord(np.array(self._times), list(self._frames), np.array(self._z)),
        )

    def _record_frame(self) -> None:
        x, time = self.oscillators.x, self.oscillators.time
        self._times.append(time)
        self._frames.append(x[self._recorded].astype(np.float16))
        self._z.append(self.oscillators.z)
        self._peak = max(self._peak, (int(np.count_nonzero(x > 1)), time))

    def _close_pulse(self) -> None:
        fired, time = self.oscillators.fired, self.oscillators.time
        if self._ends[-1] >= self.oscillators.charging_time:
            self._last_pulses[:-1, fired] = self._last_pulses[1:, fired]
            self._last_pulses[-1, fired] = len(self._ends)
        self._ends.append(time)
        self._peaks.append(self._peak[1])
        self._peak = 0, time
        fired[:] = False


def _too_many_groups(groups: int, config: LegionConfig, when: str) -> InputError:
    fix = "legion.engine=event" if config.w_z else "legion.w_z=1 and legion.engine=event"
    return InputError(
        f"the ode engine cannot keep the image's {groups} groups of oscillators apart{when}: "
        f"a period has room for at most {config.period / config.active_time:.0f} pulses with "
        "these constants, and for fewer if the groups are large or winding. "
        f"Set {fix}, which parts any number."
    )
