"""The singular limit (Linsay and Wang 1998): jumps take no time, so go from jump to jump.

Between jumps y has a closed form. A silent oscillator's state is kept as the time `due` at which
y = I exp(epsilon (due - t)) reaches the left knee: y itself would underflow in a long queue.
"""

import math

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.config import LegionConfig
from gabor_legion.legion.firing import Firing, read_groups, watch
from gabor_legion.legion.network import Links
from gabor_legion.legion.records import Cycle, JumpRecord

CYCLES = 3
WATCHED_SIDE = 512


def assemblies(links: Links) -> np.ndarray:
    """The groups that `run` finds when every stimulated oscillator leads, without their timing."""
    pulses = np.zeros(links.wiring.size, np.int32)
    _ignite(links.stimulated.ravel(), links.wiring, links.offsets, pulses)
    return pulses.reshape(links.shape)


def simulate(links: Links, config: LegionConfig, leaders: np.ndarray | None) -> Firing:
    leads = (links.leaders(config) if leaders is None else leaders & links.stimulated).ravel()
    watched = watch(links.shape, WATCHED_SIDE)
    seen = watched.ravel()
    # Every oscillator starts at a random phase within one neighbour's reach of its knee.
    window = math.log(config.reach / config.stimulus) / config.epsilon
    due = np.random.default_rng(config.seed).uniform(0, window, leads.size)
    queue = np.argsort(due).astype(np.int32)
    queue = queue[leads[queue]]
    knees = config.right_knee - config.stimulus + config.rest, config.right_knee
    constants = (config.epsilon, config.stimulus, 2 * config.gamma, window, *knees)

    cycles, clock = [], 0.0
    for _ in range(CYCLES):
        before = due[seen]
        pulses = np.zeros(leads.size, np.int32)
        spans = np.empty((queue.size + 1, 2))
        spans[0] = np.inf  # pulse 0, of those that stay silent, never comes
        wires = links.wiring, links.offsets
        count = _cycle(queue, leads, *wires, due, clock, constants, pulses, spans)
        cycles.append(Cycle(before, pulses[seen], spans[: count + 1].copy()))
        clock = float(spans[count, 1]) if count else 0.0
        queue = queue[:count][np.argsort(due[queue[:count]])]

    record = JumpRecord(config, cycles, due[seen])
    groups, firsts = read_groups(pulses)
    moments = spans[pulses[firsts]].mean(axis=1)
    return Firing(groups.reshape(links.shape), moments, groups[watched], record)


@kernel
def _cascade(
    first: int,
    pulse: int,
    horizon: float,
    wiring: np.ndarray,
    offsets: np.ndarray,
    due: np.ndarray,
    pulses: np.ndarray,
    active: np.ndarray,
) -> int:
    """`first` jumps up, and each jump lifts the linked neighbours that are due by `horizon`.

    Marks them in `pulses`, lists them in `active`, and returns how many they are.
    """
    pulses[first], active[0] = pulse, first
    done, count = 0, 1
    while done < count:
        cell = active[done]
        done += 1
        for k in range(offsets.size):
            other = cell + offsets[k]
            if wiring[cell] >> k & 1 and pulses[other] == 0 and due[other] <= horizon:
                pulses[other], active[count] = pulse, other
                count += 1
    return count


@kernel
def _ignite(
    stimulated: np.ndarray, wiring: np.ndarray, offsets: np.ndarray, pulses: np.ndarray
) -> None:
    """Start with every oscillator at its knee, and let them lead in raster order."""
    due = np.empty(pulses.size)
    due[:] = 0.0
    active = np.empty(pulses.size, np.int32)
    pulse = 0
    for first in range(pulses.size):
        if stimulated[first] and pulses[first] == 0:
            pulse += 1
            _cascade(first, pulse, 0.0, wiring, offsets, due, pulses, active)


@kernel
def _cycle(
    queue: np.ndarray,
    leads: np.ndarray,
    wiring: np.ndarray,
    offsets: np.ndarray,
    due: np.ndarray,
    clock: float,
    constants: tuple[float, ...],
    pulses: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Let the leaders in `queue` fire in turn, and return the number of pulses.

    Fills `pulses` and each pulse's onset and end in `spans`, advances `due`, and leaves at the
    head of `queue` the leader of each pulse that is due first in the next cycle.
    """
    epsilon, stimulus, ceiling, window, follower_knee, leader_knee = constants
    active = np.empty(pulses.size, np.int32)
    count = 0
    for turn in range(queue.size):
        first = int(queue[turn])
        if pulses[first]:
            continue
        count += 1
        onset = max(clock, due[first])  # the inhibitor holds it back until the last pulse ends
        size = _cascade(first, count, onset + window, wiring, offsets, due, pulses, active)

        # While active, y nears 2 gamma: its gap shrinks by exp(-epsilon t). The first to reach
        # its right knee takes down the rest, whose knees drop by more than their y lag behind.
        shrink = 0.0
        for k in range(size):
            cell = active[k]
            due[cell] = gap = ceiling - stimulus * math.exp(epsilon * (due[cell] - onset))
            shrink = max(shrink, (ceiling - (leader_knee if leads[cell] else follower_knee)) / gap)
        clock = onset - math.log(shrink) / epsilon
        for k in range(size):
            cell = active[k]
            due[cell] = clock + math.log((ceiling - due[cell] * shrink) / stimulus) / epsilon
            if leads[cell] and due[cell] < due[first]:
                first = cell
        queue[count - 1] = first
        spans[count, 0], spans[count, 1] = onset, clock
    return count
