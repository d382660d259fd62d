"""Every setting, with its range and its default. docs/configuration.md explains each."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

NYQUIST = 0.5
"""The highest frequency that an image can hold, in cycles per pixel."""
LOWEST_FREQUENCY = 1 / 500
WIDEST_SIGMA = 500
MOST_FILTERS = 1024
MOST_CLASSES = 256

HALF_HEIGHT = math.sqrt(math.log(2) / 2)
"""A Gaussian envelope's spectrum falls to half at HALF_HEIGHT / (pi sigma) from its centre."""

WIDEST_ANGLE = 45.0
"""Degrees. With fewer than four orientations a filter stays selective and leaves gaps."""

Frequency = Annotated[float, Meta(ge=LOWEST_FREQUENCY, le=NYQUIST)]
Degrees = Annotated[float, Meta(ge=-360, le=360)]
Angles = Annotated[tuple[Degrees, ...], Meta(min_length=1, max_length=180)]
Sigma = Annotated[float, Meta(ge=0.3, le=WIDEST_SIGMA)]
Scale = Annotated[float, Meta(ge=0.5, le=64)]
Positive = Annotated[float, Meta(gt=0, le=256)]
Share = Annotated[float, Meta(gt=0, lt=1)]


class BankConfig(Struct, frozen=True, kw_only=True):
    """The Gabor filters: one for each frequency at each orientation."""

    frequencies: Annotated[tuple[Frequency, ...], Meta(min_length=1, max_length=64)] = tuple(
        round(0.4 / math.sqrt(2) ** k, 4) for k in range(7)
    )
    orientations: Annotated[int, Meta(ge=1, le=36)] | Angles = 6
    bandwidth: Annotated[float, Meta(ge=0.1, le=4)] = 1.0
    aspect: Annotated[float, Meta(ge=0.1, le=10)] | None = None
    phase: Degrees = 0.0
    sigma_x: Sigma | None = None
    sigma_y: Sigma | None = None

    @property
    def angles(self) -> tuple[float, ...]:
        """The orientations in degrees; a count is spread evenly over half a turn."""
        if isinstance(self.orientations, int):
            return tuple(180 * k / self.orientations for k in range(self.orientations))
        return self.orientations

    def sigmas(self, frequency: float) -> tuple[float, float]:
        """The envelope's sigma_x and sigma_y in pixels, solved from the two bandwidths."""
        unit = HALF_HEIGHT / (math.pi * frequency)
        sigma_x = self.sigma_x or unit * (2**self.bandwidth + 1) / (2**self.bandwidth - 1)
        if self.sigma_y:
            return sigma_x, self.sigma_y
        if self.aspect:
            return sigma_x, sigma_x / self.aspect
        width = min(180 / len(self.angles), WIDEST_ANGLE)
        return sigma_x, unit / math.tan(math.radians(width / 2))


class TextonsConfig(Struct, frozen=True, kw_only=True):
    """How the responses become one vector for each oscillator."""

    m: Annotated[int, Meta(ge=1)] | None = None
    cell: Annotated[int, Meta(ge=1, le=64)] = 4
    pooling: Annotated[float, Meta(ge=0, le=256)] = 0.0
    scale: Scale | None = None
    orientation: Literal["keep", "ignore"] = "keep"


class LinksConfig(Struct, frozen=True, kw_only=True):
    """Which neighbouring oscillators excite one another."""

    method: Literal["adaptive", "angle"] = "adaptive"
    by: Literal["tone", "texture"] | None = None
    classes: Annotated[int, Meta(ge=1, le=MOST_CLASSES)] | None = None
    detail: Annotated[float, Meta(ge=-5, le=5)] = 0.0
    min_area: Annotated[int, Meta(ge=1)] | None = None
    threshold: Share | None = None


class LegionConfig(Struct, frozen=True, kw_only=True):
    """The oscillator network. The names are the symbols of Wang and Terman (1997)."""

    engine: Literal["event", "ode"] = "event"
    neighbours: Literal[4, 8] = 4
    seed: Annotated[int, Meta(ge=0)] = 0

    epsilon: Annotated[float, Meta(ge=0.001, le=0.1)] = 0.02
    gamma: Positive = 40.0
    stimulus: Positive = 0.1
    rest: Annotated[float, Meta(ge=-10, lt=0)] = -0.2
    w_t: Positive = 16.0
    w_z: Annotated[float, Meta(ge=0, le=256)] = 1.0
    theta_p: Annotated[float, Meta(ge=0, le=1)] = 0.9

    beta: Annotated[float, Meta(gt=0, le=1)] = 0.1
    rho: Annotated[float, Meta(ge=0, le=1)] = 0.2
    phi: Positive = 3.0
    theta_x: Annotated[float, Meta(ge=-1, le=1)] = -1.0
    theta_zx: Annotated[float, Meta(gt=-1, le=1)] = 0.1
    theta_xz: Share = 0.1
    step: Annotated[float, Meta(ge=0.001, le=1)] = 0.05
    cycles: Annotated[int, Meta(ge=4, le=200)] = 40

    theta: Share = 0.5
    alpha: Positive = 0.1
    lam: Positive = 1.0
    mu: Positive = 0.03

    @property
    def right_knee(self) -> float:
        """The y at which an active group, excited from within and inhibited, falls silent."""
        return self.stimulus + 4 + self.w_t - self.w_z

    @property
    def reach(self) -> float:
        """The highest y from which one active neighbour is sure to make an oscillator jump."""
        return self.rest + self.w_t / self.neighbours - self.w_z

    @property
    def silent_time(self) -> float:
        """How long a group rests between two pulses, in the singular limit."""
        return math.log(self.right_knee / self.stimulus) / self.epsilon

    @property
    def active_time(self) -> float:
        """How long a group's pulse lasts, in the singular limit."""
        ceiling = 2 * self.gamma
        return math.log((ceiling - self.stimulus) / (ceiling - self.right_knee)) / self.epsilon

    @property
    def period(self) -> float:
        return self.silent_time + self.active_time


class Config(Struct, frozen=True, kw_only=True):
    """All settings of a run. `load_config` builds and checks one."""

    bank: BankConfig = BankConfig()
    textons: TextonsConfig = TextonsConfig()
    links: LinksConfig = LinksConfig()
    legion: LegionConfig = LegionConfig()

    def with_classes(self, count: int | None) -> "Config":
        """The same settings with another count of classes, or with none given."""
        return structs.replace(self, links=structs.replace(self.links, classes=count))
