"""How each engine keeps the course of a run. Both classes are a `firing.Record`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gabor_legion.config import LegionConfig
from gabor_legion.legion.cubic import on_cubic

_EVEN = np.linspace(0, 1, 300)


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
        config, cycles, f, now = self.config, self.cycles, np.float32, times[:, None]
        # Each time takes the values of the cycle in which it lies.
        at = np.searchsorted([cycle.spans[-1, 1] for cycle in cycles[:-1]], times, side="right")
        dues = np.array([*(cycle.due[cells] for cycle in cycles), self.due[cells]])
        spans = np.array([cycle.spans.T.take(cycle.pulses[cells], axis=1) for cycle in cycles])
        due, onset, end = dues[at], spans[at, 0], spans[at, 1]
        active = (onset <= now) & (now < end)

        def decay(elapsed: np.ndarray) -> np.ndarray:
            return np.exp(f(-config.epsilon) * elapsed.astype(f))

        y = config.stimulus * decay(now - np.where(now < end, due, dues[at + 1]))
        gap = 2 * config.gamma - config.stimulus * decay(onset[active] - due[active])
        y[active] = 2 * config.gamma - gap * decay((now - onset)[active])

        inhibited = self._switches().searchsorted(now, side="right") % 2 == 1
        drive = np.where(np.isfinite(onset), f(config.stimulus), f(config.rest))
        return on_cubic(y, drive + f(config.w_t) * active - f(config.w_z) * inhibited, active)

    def knots(self, cells: np.ndarray) -> np.ndarray:
        jumps = np.concatenate([cycle.spans[cycle.pulses[cells]].ravel() for cycle in self.cycles])
        jumps = jumps[np.isfinite(jumps)]
        return np.sort(np.concatenate([_EVEN * self.duration, jumps, np.nextafter(jumps, 0)]))

    def inhibitor(self) -> tuple[np.ndarray, np.ndarray]:
        times = np.concatenate([[0], self._switches().repeat(2), [self.duration]])
        # Each pulse has four corners, of which the middle two are high.
        return times, np.arange(times.size) % 4 // 2

    def _switches(self) -> np.ndarray:
        """The onset and end of every pulse, in order."""
        return np.concatenate([cycle.spans[1:].ravel() for cycle in self.cycles])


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
