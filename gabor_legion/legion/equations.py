"""LEGION's differential equations (the paper's 4 to 6, and the lateral potential), by Euler.

dx/dt = 3x - x^3 + 2 - y + input + S + rho noise
dy/dt = epsilon (gamma (1 + tanh(x / beta)) - y)
dz/dt = phi (s - z)                  s = 1 while any x >= theta_zx
dp/dt = lam (1 - p) H(active neighbours - quorum) - mu epsilon p
S     = sum_k W_k H(x_k - theta_x) - w_z H(z - theta_xz)
input = stimulus if p + exp(-alpha epsilon t) >= theta, else rest
"""

import math
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.config import LegionConfig
from gabor_legion.legion.network import Links, on_cubic, quorum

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
    w_z: np.float32
    theta_x: np.float32
    theta_zx: np.float32
    theta_xz: np.float32
    theta: np.float32
    lam: np.float32
    mu: np.float32


class Oscillators:
    """The state of the network. Arrays are flat, in raster order."""

    def __init__(self, links: Links, config: LegionConfig, leaders: np.ndarray | None) -> None:
        self.config, self.links = config, links
        self.time = self.z = 0.0
        self._rng = np.random.default_rng(config.seed)
        self._chosen = leaders is not None
        size = links.wiring.size

        silent_for = self._rng.uniform(0, config.silent_time, size)
        self.y = (config.right_knee * np.exp(-config.epsilon * silent_for)).astype(np.float32)
        self.x = on_cubic(self.y, config.stimulus, False)
        # A potential far below zero keeps an unstimulated oscillator at rest from the start.
        charged = False if leaders is None else leaders
        self.p = np.where(links.stimulated, charged, -1e30).astype(np.float32).ravel()
        self.fired = np.zeros(size, bool)
        """Set where x passes 1. The reader clears it."""

        self._weight = (config.w_t / links.degree).astype(np.float32)
        self._exciting = np.zeros(size, bool)
        self._excitation = np.zeros(size, np.uint8)
        self._noise = config.rho * self._rng.standard_normal(size + NOISE_POOL, np.float32)
        values = {name: getattr(config, name) for name in _Constants._fields}
        values["mu"] *= config.epsilon
        if self._chosen:
            values |= {"lam": 0, "mu": 0}
        self._constants = _Constants(*map(np.float32, values.values()))

    @property
    def grace(self) -> float:
        """The time up to which oscillators fire without a leader, so that potentials can charge."""
        config = self.config
        return 0.0 if self._chosen else -math.log(config.theta) / (config.alpha * config.epsilon)

    @property
    def inhibited(self) -> bool:
        return self.z >= self.config.theta_xz

    def advance(self, steps: int) -> int:
        """Take `steps` steps, or fewer if a pulse of the inhibitor ends; return how many."""
        config, links = self.config, self.links
        taken, self.z = _advance(
            (self.x, self.y, self.p, self.fired, self._exciting, self._excitation),
            (links.wiring, links.offsets, self._weight),
            self._noise,
            self._rng.integers(NOISE_POOL, size=steps),
            self._constants,
            (self.time, self.z, config.phi, config.alpha, float(not self._chosen)),
            quorum(config, links.neighbours),
        )
        self.time += taken * config.step
        return taken


@kernel
def _advance(
    state: tuple[np.ndarray, ...],
    network: tuple[np.ndarray, ...],
    noise: np.ndarray,
    shifts: np.ndarray,
    c: _Constants,
    scalars: tuple[float, ...],
    needed: int,
) -> tuple[int, float]:
    x, y, p, fired, exciting, excitation = state
    wiring, offsets, weight = network
    time, z, phi, alpha, head_start = scalars
    for step in range(shifts.size):
        inhibited = z >= c.theta_xz
        bonus = head_start * math.exp(-alpha * c.epsilon * (time + step * c.step))
        inhibition = c.w_z if inhibited else np.float32(0)
        kicks = noise[shifts[step] :]
        _step(x, y, p, excitation, weight, kicks, c, np.float32(bonus), inhibition, needed)
        triggered, changed = _sense(x, exciting, fired, c)
        if changed:
            _spread(x, c.theta_x, wiring, offsets, exciting, excitation)
        z += float(c.step) * phi * (triggered - z)
        if inhibited and z < c.theta_xz:
            return step + 1, z
    return shifts.size, z


@kernel
def _step(
    x: np.ndarray,
    y: np.ndarray,
    p: np.ndarray,
    excitation: np.ndarray,
    weight: np.ndarray,
    kicks: np.ndarray,
    c: _Constants,
    bonus: np.float32,
    inhibition: np.float32,
    needed: int,
) -> None:
    """One Euler step of every oscillator. All is float32, so that the loop is vectorised."""
    zero, one, two, three = np.float32(0), np.float32(1), np.float32(2), np.float32(3)
    for i in range(x.size):
        xi, yi, pi = x[i], y[i], p[i]
        drive = c.stimulus if pi + bonus >= c.theta else c.rest
        drive += weight[i] * np.float32(excitation[i]) - inhibition
        charge = c.lam * (one - pi) if excitation[i] >= needed and pi >= zero else zero
        x[i] = xi + c.step * (xi * (three - xi * xi) + two - yi + drive + kicks[i])
        yi += c.step * c.epsilon * (c.gamma * (one + _tanh(xi / c.beta)) - yi)
        y[i] = max(yi, np.float32(1e-20))  # denormal numbers are slow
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
def _sense(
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
def _spread(
    x: np.ndarray,
    theta_x: np.float32,
    wiring: np.ndarray,
    offsets: np.ndarray,
    exciting: np.ndarray,
    excitation: np.ndarray,
) -> None:
    """Keep each oscillator's count of the linked neighbours that excite it."""
    for i in range(x.size):
        if (x[i] >= theta_x) != exciting[i]:
            exciting[i] = not exciting[i]
            change = 1 if exciting[i] else -1
            if wiring[i] == 0:
                excitation[i] += change
            for k in range(offsets.size):
                if wiring[i] >> k & 1:
                    excitation[i + offsets[k]] += change
