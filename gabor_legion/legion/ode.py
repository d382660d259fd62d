"""Integrate until the groups take turns, and read them from the inhibitor's pulses."""

import numpy as np

from gabor_legion.config import LegionConfig
from gabor_legion.errors import InputError
from gabor_legion.legion.equations import Oscillators
from gabor_legion.legion.event import assemblies
from gabor_legion.legion.firing import Firing, read_groups, watch
from gabor_legion.legion.network import Links
from gabor_legion.legion.records import FrameRecord

MEMORY = 3
"""Oscillators are one group if their last MEMORY firings fell in the same pulses."""

WATCHED_SIDE = 256
FRAMES_PER_PERIOD = 100


class Trial:
    """A running network, with a reader that sees nothing but who fires in which pulse."""

    def __init__(self, links: Links, config: LegionConfig, leaders: np.ndarray | None) -> None:
        self.network = Oscillators(links, config, leaders)
        self._watched = watch(links.shape, WATCHED_SIDE)
        self._frame_steps = max(1, round(config.period / FRAMES_PER_PERIOD / config.step))
        self._history = np.zeros((MEMORY, links.wiring.size), np.int32)
        self._ends = [0.0]
        self._peaks = [0.0]
        self._peak = 0, 0.0
        self._times: list[float] = []
        self._frames: list[np.ndarray] = []
        self._z: list[float] = []
        self._film()

    def run_cycle(self) -> None:
        """Run for one period."""
        until = self.network.time + self.network.config.period
        while self.network.time < until:
            steps = self._frame_steps
            while steps:
                steps -= self.network.advance(steps)
                if not self.network.inhibited and self.network.fired.any():
                    self._close_pulse()
            self._film()

    def firing(self) -> Firing:
        """The groups as they stand. Whatever has not fired MEMORY times is silent."""
        signature = np.zeros(self._history.shape[1], np.int64)
        for pulses in self._history:
            signature = np.unique(signature * len(self._ends) + pulses, return_inverse=True)[1] + 1
        groups, firsts = read_groups(signature * self._history.all(axis=0))
        moments = np.array(self._peaks)[self._history[-1, firsts]]
        record = FrameRecord(np.array(self._times), list(self._frames), np.array(self._z))
        return Firing(
            groups.reshape(self.network.links.shape), moments, groups[self._watched], record
        )

    def _film(self) -> None:
        network = self.network
        self._times.append(network.time)
        self._frames.append(network.x[self._watched.ravel()].astype(np.float16))
        self._z.append(network.z)
        self._peak = max(self._peak, (int(np.count_nonzero(network.x > 1)), network.time))

    def _close_pulse(self) -> None:
        network, fired = self.network, self.network.fired
        if self._ends[-1] >= network.grace:
            self._history[:-1, fired] = self._history[1:, fired]
            self._history[-1, fired] = len(self._ends)
        self._ends.append(network.time)
        self._peaks.append(self._peak[1])
        self._peak = 0, network.time
        fired[:] = False


def simulate(links: Links, config: LegionConfig, leaders: np.ndarray | None) -> Firing:
    """Raises `InputError` if the constants cannot keep this many groups apart.

    The links say only when to stop: once no two unlinked groups share a pulse any more.
    """
    linked = assemblies(links)
    led = np.isin(linked, linked[links.leaders(config) if leaders is None else leaders])
    parted, firsts = read_groups((linked * led).ravel())
    room = config.period / config.active_time
    if firsts.size > room:
        raise _crowded(firsts.size, room, "")

    trial = Trial(links, config, leaders)
    for _ in range(config.cycles):
        trial.run_cycle()
        firing = trial.firing()
        take_turns = np.unique(firing.moments).size == firing.count
        if take_turns and np.array_equal(firing.groups.ravel(), parted):
            return firing
    raise _crowded(firsts.size, room, f" in {config.cycles} cycles (legion.cycles)")


def _crowded(groups: int, room: float, when: str) -> InputError:
    return InputError(
        f"the ode engine cannot keep the image's {groups} groups of oscillators apart{when}: "
        f"a period has room for at most {room:.0f} pulses with these constants, and for fewer if "
        "the groups are large or winding. Set legion.engine=event, which parts any number."
    )
