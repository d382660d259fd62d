"""Settings that are each in range but cannot work together."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from gabor_legion.config.schema import MOST_FILTERS, WIDEST_SIGMA, Config, LegionConfig

_UNUSED_BY = {
    "adaptive": ["links.threshold"],
    "angle": [
        "links.by",
        "links.classes",
        "links.detail",
        "links.min_area",
        "textons.scale",
        "textons.orientation",
    ],
}


class Conflict(NamedTuple):
    keys: tuple[str, ...]
    """The keys involved; the message names the first one that the user set."""
    problem: str


def lookup(config: Config, key: str) -> object:
    section, name = key.split(".")
    return getattr(getattr(config, section), name)


def conflicts(config: Config) -> Iterator[Conflict]:
    """What is wrong, the most basic first. Later checks assume that earlier ones passed."""
    filters = len(config.bank.frequencies) * len(config.bank.angles)
    if filters > MOST_FILTERS:
        yield Conflict(
            ("bank.frequencies", "bank.orientations"),
            f"that makes {filters} filters, above the limit of {MOST_FILTERS}. "
            "Write fewer frequencies or orientations",
        )
    if (sigma := max(config.bank.sigmas(min(config.bank.frequencies)))) > WIDEST_SIGMA:
        yield Conflict(
            ("bank.frequencies", "bank.bandwidth", "bank.aspect", "bank.sigma_x"),
            f"the widest filter has a sigma of {sigma:.0f} pixels, above the limit of "
            f"{WIDEST_SIGMA}. Raise the lowest frequency, the bandwidth or the aspect",
        )
    if (config.textons.m or 0) > filters:
        yield Conflict(
            ("textons.m",), f"the bank has only {filters} filters. Write {filters} or less, or null"
        )
    method = config.links.method
    for key in _UNUSED_BY[method]:
        if lookup(config, key) != lookup(Config(), key):
            fix = "Leave it out, or choose another preset"
            yield Conflict((key,), f"the {method} link cannot use it. {fix}")
    checks = [_oscillation, _integration if config.legion.engine == "ode" else _singular_limit]
    for check in checks:
        for names, problem in check(config.legion):
            yield Conflict(tuple(f"legion.{name}" for name in names.split()), problem)


def _oscillation(legion: LegionConfig) -> Iterator[tuple[str, str]]:
    if legion.right_knee >= 2 * legion.gamma:
        yield (
            "gamma w_t stimulus w_z",
            "the network cannot oscillate: an active group would never fall silent. "
            f"Keep gamma above (stimulus + 4 + w_t - w_z) / 2 = {legion.right_knee / 2:g}",
        )
    # The ode engine may run without the inhibitor, to show that the groups then do not part.
    if legion.w_z <= legion.stimulus and (legion.w_z or legion.engine != "ode"):
        yield (
            "w_z stimulus",
            "the inhibitor cannot hold one group back while another fires. "
            f"Keep w_z ({legion.w_z:g}) above stimulus ({legion.stimulus:g}), "
            "or write 0 with the ode engine to watch the network without it",
        )
    least = legion.neighbours * (legion.w_z - legion.stimulus)
    if legion.w_t <= least:
        yield (
            "w_t w_z neighbours",
            "an active oscillator cannot recruit its neighbour. "
            f"Keep w_t well above neighbours * (w_z - stimulus) = {least:g}",
        )


def _singular_limit(legion: LegionConfig) -> Iterator[tuple[str, str]]:
    if legion.reach <= legion.stimulus:
        least = legion.neighbours * (legion.w_z + legion.stimulus - legion.rest)
        yield (
            "w_t w_z neighbours rest stimulus",
            "a region would fire as a slow wave, which only the ode engine can follow. "
            f"Keep w_t above neighbours * (w_z + stimulus - rest) = {least:g}",
        )


def _integration(legion: LegionConfig) -> Iterator[tuple[str, str]]:
    # Where the y-nullcline passes the left knee (x = -1), it must lie below the knee.
    if legion.gamma * (1 + math.tanh(-1 / legion.beta)) >= legion.stimulus:
        steepest = 2 / math.log(2 * legion.gamma / legion.stimulus - 1)
        yield (
            "beta stimulus gamma",
            "the network cannot oscillate: y would settle before it reaches the knee. "
            f"Keep beta below {steepest:.3g}",
        )
    # An Euler step is stable while step * |d(3x - x^3)/dx| < 2, out to the farthest x.
    farthest = 2 * math.cosh(math.acosh((legion.stimulus + legion.w_t + 2) / 2) / 3)
    longest = min(2 / (3 * farthest**2 - 3), 1 / legion.phi, 1 / legion.lam)
    if legion.step > longest:
        yield "step w_t phi lam", f"the integration would diverge. Keep step below {longest:.3g}"
    fastest = math.log(1 / legion.theta) / (legion.epsilon * legion.period)
    for name, loss in ("mu", "between two pulses"), ("alpha", "before the first pulse"):
        if getattr(legion, name) >= fastest:
            yield (
                f"{name} theta stimulus gamma w_t",
                f"the network cannot oscillate: leaders would lose their input {loss}. "
                f"Keep {name} below {fastest:.3g}",
            )
