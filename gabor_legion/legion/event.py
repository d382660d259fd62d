"""The singular limit (Linsay and Wang 1998): jumps take no time, so go from jump to jump.

Between jumps y has a closed form. A silent oscillator's state is kept as the time `due` at which
y = I exp(epsilon (due - t)) reaches the left knee: y itself would underflow in a long queue.
"""

import math

import numpy as np
from msgspec.structs import replace

from gabor_legion.arrays.jit import kernel
from gabor_legion.config import LegionConfig
from gabor_legion.errors import UsageError
from gabor_legion.legion.firing import Firing, read_groups, watch
from gabor_legion.legion.network import Network
from gabor_legion.legion.records import Cycle, JumpRecord

CYCLES = 3
"""The first cycle brings each group into step. The others show that it stays so."""

WATCHED_SIDE = 512
"""The record holds at most this many cells along each side of the grid."""


def simulate(network: Network, config: LegionConfig, leaders: np.ndarray | None) -> Firing:
    """Run for `CYCLES` cycles. A group is what fires in one pulse of the last."""
    leads = network.natural_leaders(config) if leaders is None else leaders
    # Every oscillator starts at a random phase, so near its knee that one neighbour can lift it.
    reach = replace(config, neighbours=network.neighbours).reach
    if reach <= config.stimulus:
        raise UsageError(
            f"with {network.neighbours} neighbours, one cannot make an oscillator jump at once. "
            "Raise legion.w_t, or lower legion.w_z."
        )
    window = math.log(reach / config.stimulus) / config.epsilon
    due = np.random.default_rng(config.seed).uniform(0, window, network.size)
    knees = config.right_knee - config.stimulus + config.rest, config.right_knee
    constants = (config.epsilon, config.stimulus, 2 * config.gamma, window, *knees)

    cycles, clock, queue = [], 0.0, np.flatnonzero(leads)
    for _ in range(CYCLES):
        queue = queue[np.argsort(due[queue])]
        before, pulses = due.copy(), np.zeros(network.size, np.int32)
        spans = np.empty((queue.size + 1, 2))
        spans[0] = np.inf
        links = network.starts, network.targets
        count = _cycle(queue, leads, *links, due, clock, constants, pulses, spans)
        cycles.append(Cycle(before, pulses, spans[: count + 1].copy()))
        clock, queue = float(spans[count, 1]) if count else 0.0, queue[:count]

    group_of, firsts = read_groups(pulses)
    watched = network.grid.take(watch(network.grid.shape, WATCHED_SIDE))
    recorded = np.r_[watched.ravel(), firsts]
    cycles = [Cycle(each.due[recorded], each.pulses[recorded], each.spans) for each in cycles]
    return Firing(
        groups=group_of.take(network.grid),
        group_of=group_of,
        firsts=firsts,
        moments=spans[pulses[firsts]].mean(axis=1),
        watched=group_of.take(watched),
        traced=np.arange(watched.size, recorded.size),
        record=JumpRecord(config, cycles, due[recorded]),
    )


@kernel
def _cycle(
    queue: np.ndarray,
    leads: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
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
    active, gaps = np.empty(pulses.size, np.int32), np.empty(pulses.size)
    count = 0
    for turn in range(queue.size):
        first = queue[turn]
        if pulses[first]:
            continue
        count += 1
        onset = max(clock, due[first])  # The inhibitor holds it back until the last pulse ends.
        size = _cascade(first, count, onset + window, starts, targets, due, pulses, active)

        # While active, y nears 2 gamma: its gap shrinks by exp(-epsilon t). The first to reach
        # its right knee takes down the rest, whose knees drop by more than their y lag behind.
        shrink = 0.0
        for k in range(size):
            i = active[k]
            gaps[k] = ceiling - stimulus * math.exp(epsilon * (due[i] - onset))
            shrink = max(shrink, (ceiling - (leader_knee if leads[i] else follower_knee)) / gaps[k])
        clock = onset - math.log(shrink) / epsilon
        for k in range(size):
            due[active[k]] = clock + math.log((ceiling - gaps[k] * shrink) / stimulus) / epsilon
        for i in active[:size]:
            if leads[i] and due[i] < due[first]:
                first = i
        queue[count - 1] = first
        spans[count, 0], spans[count, 1] = onset, clock
    return count


@kernel
def _cascade(
    first: int,
    pulse: int,
    horizon: float,
    starts: np.ndarray,
    targets: np.ndarray,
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
        i = active[done]
        done += 1
        for k in range(starts[i], starts[i + 1]):
            other = np.uint64(targets[np.uint64(k)])
            if pulses[other] == 0 and due[other] <= horizon:
                pulses[other], active[count] = pulse, other
                count += 1
    return count
