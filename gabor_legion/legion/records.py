"""How each engine keeps the course of a run. Both classes are a `firing.Record`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gabor_legion.config import LegionConfig
from gabor_legion.legion.network import on_cubic


class Cycle(NamedTuple):
    due: np.ndarray
    """Of each watched oscillator, as the cycle began."""
    pulses: np.ndarray
    """In which each watched oscillator fired."""
    spans: np.ndarray
    """Each pulse's onset and end."""


@dataclass(frozen=True)
class JumpRecord:
    """The jumps of a run, from which the closed forms give the state at any time."""

    config: LegionConfig
    cycles: list[Cycle]
    due: np.ndarray
    """Of each watched oscillator, after the last cycle."""

    @property
    def duration(self) -> float:
        edges = self._edges()
        return edges[-1] if edges.size else self.config.period

    def activity(self, times: np.ndarray, cells: np.ndarray) -> np.ndarray:
        config, now = self.config, times[:, None]
        # Find the first pulse that each oscillator has yet to finish.
        due, onset = self.due[cells], np.array(np.inf)
        for cycle in reversed(self.cycles):
            begins, ends = cycle.spans[cycle.pulses[cells]].T
            pending = now < ends
            due, onset = np.where(pending, cycle.due[cells], due), np.where(pending, begins, onset)

        def decay(elapsed: np.ndarray) -> np.ndarray:
            return np.exp((-config.epsilon * elapsed).astype(np.float32))

        y = config.stimulus * decay(np.minimum(now, onset) - due)
        y += (2 * config.gamma - y) * (1 - decay(np.maximum(now - onset, 0)))
        active = now >= onset
        inhibited = np.searchsorted(self._edges(), now, side="right") % 2
        has_leader = self.cycles[-1].pulses[cells] > 0
        drive = np.where(has_leader, config.stimulus, config.rest) - config.w_z * inhibited
        return on_cubic(y, drive + config.w_t * active, active)

    def knots(self, cells: np.ndarray) -> np.ndarray:
        jumps = np.concatenate([cycle.spans[cycle.pulses[cells]].ravel() for cycle in self.cycles])
        jumps = jumps[np.isfinite(jumps)]
        return np.sort(np.r_[np.linspace(0, self.duration, 300), jumps, np.nextafter(jumps, 0)])

    def inhibitor(self) -> tuple[np.ndarray, np.ndarray]:
        edges = self._edges()
        levels = np.tile([0, 1, 1, 0], edges.size // 2)
        return np.r_[0, edges.repeat(2), self.duration], np.r_[0, levels, 0]

    def _edges(self) -> np.ndarray:
        """The times at which the inhibitor turns on and off, in turn."""
        return np.concatenate([cycle.spans[1:].ravel() for cycle in self.cycles])


@dataclass(frozen=True)
class FrameRecord:
    """The integrated state, sampled at even times."""

    times: np.ndarray
    frames: list[np.ndarray]
    """x of the watched oscillators at each of `times`."""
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
