"""What a run of the network leaves behind, and how groups are read from its pulses."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from gabor_legion.errors import UsageError


class Record(Protocol):
    """The simulated state of the recorded oscillators, which `cells` index.

    First come those of `Firing.watched` in raster order, then those of `Firing.traced`.
    """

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
    """The group of each cell of the network's grid: int32, shaped (rows, columns)."""
    group_of: np.ndarray
    """Each oscillator's group: from 1 in the order of their first oscillators; 0 is silent."""
    firsts: np.ndarray
    """For each group from 1, its first oscillator."""
    moments: np.ndarray
    """For each group from 1, a time in its last pulse."""
    watched: np.ndarray
    """The groups of the cells that were recorded: an even sample of a large grid, else all."""
    traced: np.ndarray
    """For each group from 1, the index of its first oscillator in the record."""
    record: Record

    @property
    def count(self) -> int:
        return len(self.moments)

    def trace(self, group: int) -> tuple[np.ndarray, np.ndarray]:
        """Ascending times, and the activity x of the group's first oscillator at each."""
        if not 1 <= group <= self.count:
            raise UsageError(f"there is no group {group}. The groups are 1 to {self.count}.")
        cells = self.traced[group - 1 : group]
        times = self.record.knots(cells)
        return times, self.record.activity(times, cells)[:, 0]


def watch(shape: tuple[int, int], side: int) -> np.ndarray:
    """The raster indices of an even sample of a grid, at most `side` by `side`."""
    stride = math.ceil(max(shape) / side)
    return np.arange(0, shape[0], stride)[:, None] * shape[1] + np.arange(0, shape[1], stride)


def read_groups(pulses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make one group of the oscillators that fired in the same pulse; pulse 0 is silence.

    Returns each oscillator's group, and the first oscillator of each group. Groups are numbered
    by their first oscillators, so the random order in which they fire does not matter.
    """
    starts = np.flatnonzero(np.r_[True, pulses[1:] != pulses[:-1]])
    starts = starts[pulses[starts] > 0]
    first = np.full(pulses.max() + 1, pulses.size)
    np.minimum.at(first, pulses[starts], starts)
    firsts = np.sort(first[first < pulses.size])
    group_of_pulse = np.zeros(first.size, np.int32)
    group_of_pulse[pulses[firsts]] = np.arange(1, firsts.size + 1)
    return group_of_pulse[pulses], firsts
