"""How each engine keeps the course of a run. Both classes are a `firing.Record`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gabor_legion.config import LegionConfig
from gabor_legion.legion.cubic import on_cubic


class Cycle(NamedTuple):
    """One turn of every group, in the event engine."""

    due: np.ndarray
    """When each recorded oscillator was due to reach its knee, as the cycle began."""
    pulses: np.ndarray
    """The pulse in which each recorded oscillator fired, or 0."""
    spans: np.ndarray
    """Each pulse's onset and end. Pulse 0, of those that stay silent, never comes."""


@dataclass(frozen=True)
class JumpRecord:
    """The jumps of a run, from which the closed forms give the state at any time."""

    config: LegionConfig
    cycles: list[Cycle]
    due: np.ndarray
    """When each recorded oscillator is due again, after the last cycle."""

    @property
    def duration(self) -> float:
        spans = self.cycles[-1].spans
        return float(spans[-1, 1]) if len(spans) > 1 else self.config.period

    def activity(self, times: np.ndarray, cells: np.ndarray) -> np.ndarray:
        x = np.empty((times.size, cells.size), np.float32)
        ends = [cycle.spans[-1, 1] for cycle in self.cycles[:-1]]
        cycle_at = np.searchsorted(ends, times, side="right")
        for index in set(cycle_at):
            x[cycle_at == index] = self._during(index, times[cycle_at == index, None], cells)
        return x

    def _during(self, index: int, now: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """x at a column of times that all lie in one cycle."""
        config, cycle, f = self.config, self.cycles[index], np.float32
        next_due = [*(later.due for later in self.cycles[1:]), self.due][index]
        onset, end = cycle.spans[cycle.pulses[cells]].T
        active = (onset <= now) & (now < end)

        def decay(elapsed: np.ndarray) -> np.ndarray:
            return np.exp(f(-config.epsilon) * elapsed.astype(f))

        y = config.stimulus * decay(now - np.where(now < end, cycle.due[cells], next_due[cells]))
        row, cell = np.nonzero(active)
        gap = 2 * config.gamma - config.stimulus * decay(onset[cell] - cycle.due[cells[cell]])
        y[row, cell] = 2 * config.gamma - gap * decay(now[row, 0] - onset[cell])

        inhibited = np.searchsorted(cycle.spans[1:].ravel(), now, side="right") % 2 == 1
        drive = np.where(cycle.pulses[cells] > 0, f(config.stimulus), f(config.rest))
        return on_cubic(y, drive + f(config.w_t) * active - f(config.w_z) * inhibited, active)

    def knots(self, cells: np.ndarray) -> np.ndarray:
        jumps = np.concatenate([cycle.spans[cycle.pulses[cells]].ravel() for cycle in self.cycles])
        jumps = jumps[np.isfinite(jumps)]
        return np.sort(np.r_[np.linspace(0, self.duration, 300), jumps, np.nextafter(jumps, 0)])

    def inhibitor(self) -> tuple[np.ndarray, np.ndarray]:
        switches = np.concatenate([cycle.spans[1:].ravel() for cycle in self.cycles])
        levels = np.tile([0, 1, 1, 0], switches.size // 2)
        return np.r_[0, switches.repeat(2), self.duration], np.r_[0, levels, 0]


@dataclass(frozen=True)
class FrameRecord:
    """The integrated state, sampled at even times."""

    times: np.ndarray
    frames: list[np.ndarray]
    """x of the recorded oscillators at each of `times`."""
    z: np.ndarray

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def activity(self, times: np.ndarray, cells: np.ndarray) -> np.ndarray:
        nearest = np.rint(np.interp(times, self.times, np.arange(self.times.size))).astype(int)
        return np.array([self.frames[k][cells] for k in nearest], np.float32)

    def knots(self, cells: np.ndarray) -> np.ndarray:
        return self.times

    def inhibitor(self) -> tuple[np.ndarray, np.ndarray]:
        return self.times, self.z
