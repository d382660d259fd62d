"""LEGION's differential equations (the paper's 4 to 6, and the lateral potential), by Euler.

dx/dt = 3x - x^3 + 2 - y + input + S + rho noise
dy/dt = epsilon (gamma (1 + tanh(x / beta)) - y)
dz/dt = phi (s - z)                  s = 1 while any x >= theta_zx
dp/dt = lam (1 - p) H(active neighbours - quorum) - mu epsilon p
S     = sum_k W_k H(x_k - theta_x) - w_z H(z - theta_xz)
input = stimulus if p + exp(-alpha epsilon t) >= theta, else rest

An oscillator's links share the weight w_t equally. One without links keeps it for itself, so that
a group of one has the same period as any other. One with more links than the neighbourhood has
gets w_t / neighbours from each, up to w_t in all, so that one active neighbour can still lift it.
"""

import math
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.config import LegionConfig
from gabor_legion.legion.cubic import on_cubic
from gabor_legion.legion.network import Network

NOISE_POOL = 1 << 16
"""Each step reads its noise at a random offset in one pool: drawing it afresh costs far more."""


class _Constants(NamedTuple):
    """The settings that the kernel reads, in its own precision."""

    step: np.float32
    epsilon: np.float32
    gamma: np.float32
    beta: np.float32
    stimulus: np.float32
    rest: np.float32
    w_t: np.float32
    w_z: np.float32
    theta_x: np.float32
    theta_zx: np.float32
    theta_xz: np.float32
    theta: np.float32
    lam: np.float32
    mu: np.float32


class Oscillators:
    """The state of the network. Each array has an entry for each oscillator."""

    def __init__(self, links: Network, config: LegionConfig, leaders: np.ndarray | None) -> None:
        self.config, self.links = config, links
        self.time = self.z = 0.0
        self._rng = np.random.default_rng(config.seed)
        self._leaders_given = leaders is not None
        size = links.size

        silent_for = self._rng.uniform(0, config.silent_time, size)
        self.y = (config.right_knee * np.exp(-config.epsilon * silent_for)).astype(np.float32)
        self.x = on_cubic(self.y, config.stimulus, False)
        # A potential far below zero keeps an unstimulated oscillator at rest from the start.
        charged = False if leaders is None else leaders
        self.p = np.where(links.stimulated.ravel(), charged, -1e30).astype(np.float32)
        self.fired = np.zeros(size, bool)
        """Set where x passes 1. The reader clears it."""

        self._weight = (config.w_t / np.minimum(links.degree, links.neighbours)).astype(np.float32)
        self._exciting = np.zeros(size, bool)
        self._active_neighbours = np.zeros(size, np.int32)
        """How many linked neighbours of each oscillator are `_exciting`: above theta_x."""
        self._noise = config.rho * self._rng.standard_normal(size + NOISE_POOL, np.float32)
        values = {name: getattr(config, name) for name in _Constants._fields}
        values["mu"] *= config.epsilon
        if self._leaders_given:
            # Given leaders keep their potential, and no other oscillator gains any.
            values |= {"lam": 0, "mu": 0}
        self._constants = _Constants(*map(np.float32, values.values()))

    @property
    def charging_time(self) -> float:
        """The time up to which oscillators fire without a leader, so that potentials can charge."""
        if self._leaders_given:
            return 0.0
        return -math.log(self.config.theta) / (self.config.alpha * self.config.epsilon)

    @property
    def inhibited(self) -> bool:
        return self.z >= self.config.theta_xz

    def advance(self, steps: int) -> int:
        """Take `steps` steps, or fewer if a pulse of the inhibitor ends; return how many."""
        config, links = self.config, self.links
        taken, self.z = _advance(
            (self.x, self.y, self.p, self.fired, self._exciting, self._active_neighbours),
            (links.starts, links.targets, self._weight),
            self._noise,
            self._rng.integers(NOISE_POOL, size=steps),
            self._constants,
            (self.time, self.z, config.phi, config.alpha, float(not self._leaders_given)),
            links.quorum(config),
        )
        self.time += taken * config.step
        return taken


@kernel
def _advance(
    state: tuple[np.ndarray, ...],
    network: tuple[np.ndarray, ...],
    noise_pool: np.ndarray,
    shifts: np.ndarray,
    c: _Constants,
    scalars: tuple[float, ...],
    quorum: int,
) -> tuple[int, float]:
    """Take a step for each of `shifts` into the noise. Returns the steps taken, and z."""
    x, y, p, fired, exciting, active_neighbours = state
    starts, targets, weight = network
    time, z, phi, alpha, boost = scalars
    for step in range(shifts.size):
        inhibited = z >= c.theta_xz
        head_start = boost * math.exp(-alpha * c.epsilon * (time + step * c.step))
        inhibition = c.w_z if inhibited else np.float32(0)
        noise = noise_pool[shifts[step] :]
        _step(
            x, y, p, active_neighbours, weight, noise, c, np.float32(head_start), inhibition, quorum
        )
        triggered, changed = _detect_crossings(x, exciting, fired, c)
        if changed:
            _count_active_neighbours(x, c.theta_x, starts, targets, exciting, active_neighbours)
        z += float(c.step) * phi * (triggered - z)
        if inhibited and z < c.theta_xz:
            return step + 1, z
    return shifts.size, z


@kernel
def _step(
    x: np.ndarray,
    y: np.ndarray,
    p: np.ndarray,
    active_neighbours: np.ndarray,
    weight: np.ndarray,
    noise: np.ndarray,
    c: _Constants,
    head_start: np.float32,
    inhibition: np.float32,
    quorum: int,
) -> None:
    """One Euler step of every oscillator. All is float32, so that the loop is vectorised."""
    zero, one, two, three = np.float32(0), np.float32(1), np.float32(2), np.float32(3)
    for i in range(x.size):
        xi, yi, pi = x[i], y[i], p[i]
        drive = c.stimulus if pi + head_start >= c.theta else c.rest
        drive += min(weight[i] * np.float32(active_neighbours[i]), c.w_t) - inhibition
        charge = c.lam * (one - pi) if active_neighbours[i] >= quorum and pi >= zero else zero
        x[i] = xi + c.step * (xi * (three - xi * xi) + two - yi + drive + noise[i])
        yi += c.step * c.epsilon * (c.gamma * (one + _tanh(xi / c.beta)) - yi)
        y[i] = max(yi, np.float32(1e-20))  # Denormal numbers are slow.
        p[i] = pi + c.step * (charge - c.mu * pi)


@kernel
def _tanh(u: np.float32) -> np.float32:
    """Lambert's continued fraction, within 1e-4; the library's tanh would not be vectorised."""
    f = np.float32
    u = min(max(u, f(-5)), f(5))
    s = u * u
    above = u * (f(135135) + s * (f(17325) + s * (f(378) + s)))
    below = f(135135) + s * (f(62370) + s * (f(3150) + s * f(28)))
    return min(max(above / below, f(-1)), f(1))


@kernel
def _detect_crossings(
    x: np.ndarray, exciting: np.ndarray, fired: np.ndarray, c: _Constants
) -> tuple[bool, bool]:
    """Mark who has fired. Does any x trigger the inhibitor, and has any crossed theta_x?"""
    triggered = changed = False
    for i in range(x.size):
        fired[i] |= x[i] > np.float32(1)
        triggered |= x[i] >= c.theta_zx
        changed |= (x[i] >= c.theta_x) != exciting[i]
    return triggered, changed


@kernel
def _count_active_neighbours(
    x: np.ndarray,
    theta_x: np.float32,
    starts: np.ndarray,
    targets: np.ndarray,
    exciting: np.ndarray,
    active_neighbours: np.ndarray,
) -> None:
    """Keep each oscillator's count of the linked neighbours that excite it."""
    for i in range(x.size):
        if (x[i] >= theta_x) != exciting[i]:
            exciting[i] = not exciting[i]
            change = 1 if exciting[i] else -1
            if starts[i] == starts[i + 1]:
                active_neighbours[i] += change
            for k in range(starts[i], starts[i + 1]):
                active_neighbours[targets[k]] += change
