"""What a run of the network leaves behind, and how groups are read from its pulses."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Record(Protocol):
    """The simulated state of the watched oscillators. `cells` index them in raster order."""

    @property
    def duration(self) -> float: ...

    def activity(self, times: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """x as float32, shaped (times, cells)."""

    def knots(self, cells: np.ndarray) -> np.ndarray:
        """Ascending times, close enough to draw these cells' activity with straight lines."""

    def inhibitor(self) -> tuple[np.ndarray, np.ndarray]:
        """Ascending times, and z at each."""


@dataclass(frozen=True)
class Firing:
    """The groups that a run found, and its course."""

    groups: np.ndarray
    """int32, (rows, columns): from 1 in the raster order of their first cells; 0 is silent."""
    moments: np.ndarray
    """For each group from 1, a time in its last pulse."""
    watched: np.ndarray
    """The group of each recorded oscillator: an even sample of a large grid, else all of it."""
    record: Record

    @property
    def count(self) -> int:
        return len(self.moments)


def watch(shape: tuple[int, int], side: int) -> np.ndarray:
    """The raster indices of an even sample of a grid, at most `side` by `side`."""
    stride = math.ceil(max(shape) / side)
    return np.arange(0, shape[0], stride)[:, None] * shape[1] + np.arange(0, shape[1], stride)


def read_groups(pulses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make one group of the oscillators that fired in the same pulse; pulse 0 is silence.

    Returns each oscillator's group, and the first oscillator of each group. Groups are numbered
    in raster order, which does not depend on the random order in which they fire.
    """
    starts = np.flatnonzero(np.r_[True, pulses[1:] != pulses[:-1]])
    starts = starts[pulses[starts] > 0]
    first = np.full(pulses.max() + 1, pulses.size)
    np.minimum.at(first, pulses[starts], starts)
    firsts = np.sort(first[first < pulses.size])
    group_of_pulse = np.zeros(first.size, np.int32)
    group_of_pulse[pulses[firsts]] = np.arange(1, firsts.size + 1)
    return group_of_pulse[pulses], firsts
