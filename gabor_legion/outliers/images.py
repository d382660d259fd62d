"""Finds the blurred, blank and foreign frames of a folder, by Tukey's fences on their summaries."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median, mode

import numpy as np

from gabor_legion.outliers.tukey import Fences, Quartiles, tukey_fences

FEWEST_IMAGES = 6
"""Among fewer, one odd image drags a quartile so far that it tends to stay inside the fences."""
PLAIN_BIAS = 2.0
"""Wider than the fences of `outliers`, for when nobody asked: only plainly odd images count."""


@dataclass(frozen=True)
class Measure:
    """How to read one number of the summary."""

    too_low: str
    too_high: str
    least_spread: float
    """Images closer than this are alike, however tightly the rest of the folder agrees."""
    logarithmic: bool = False
    """Compared as ratios, since the lower fence of a skewed quantity would lie below zero."""
    relative: bool = False
    """`least_spread` is a fraction of the usual level, as values may be stored in any range."""


MEASURES = {
    "contrast": Measure("faint or blurred", "foreign: more contrast", 0.25, logarithmic=True),
    "sharpness": Measure("blurred", "noisy or foreign: more fine detail", 0.3, logarithmic=True),
    "wavelength_px": Measure(
        "foreign: finer", "blurred or foreign: coarser", 0.2, logarithmic=True
    ),
    "anisotropy": Measure("foreign: less directional", "shaken or foreign: streaky", 0.1),
    "brightness": Measure("foreign: darker", "foreign: brighter", 0.35, relative=True),
    "saturation": Measure("foreign: less colour", "foreign: more colour", 0.06),
}
WHITE_LEVEL = "white_level"
"""The summary's key for the top of the range in which an image is stored."""
_OTHER_UNITS = 8
"""Images whose levels differ by this factor are taken to be in other units, as by `segment`."""
_NOTHING = 1e-6
"""Zero, as a fraction of the usual value, where a logarithm is taken."""
_NOISY_BLANK, _SMOOTH_BLANK = 0.25, 0.06
"""With less than this fraction of the usual contrast, a frame holds only noise, or only shading."""
_NOISE_WAVELENGTH = 4.0
"""White noise has a wavelength_px of 3.7."""


@dataclass(frozen=True)
class Finding:
    """One value outside its fences."""

    measure: str
    value: float
    fence: float
    excess: float
    """The distance beyond the fence, in interquartile ranges."""


@dataclass(frozen=True)
class OddImage:
    index: int
    reason: str
    findings: list[Finding]
    """The furthest out comes first."""

    @property
    def score(self) -> float:
        return self.findings[0].excess


def find_odd(
    summaries: Sequence[Mapping[str, float]], bias: float = 1.0, quartiles: Quartiles = "hinges"
) -> tuple[dict[str, Fences], list[OddImage]]:
    """The fences of each measure, and the images outside any of them, the oddest first."""
    fences: dict[str, Fences] = {}
    findings: dict[int, list[Finding]] = defaultdict(list)
    summaries = _in_common_units(summaries)
    levels = [_level(summary) for summary in summaries]
    for name, measure in MEASURES.items():
        values = np.array([summary.get(name, np.nan) for summary in summaries])
        if np.isfinite(values).any():
            least = measure.least_spread * ((np.median(levels) or 1) if measure.relative else 1)
            fences[name], excess = _fence(values, measure.logarithmic, least, bias, quartiles)
            for i in np.flatnonzero(excess > 0).tolist():
                fence = float(np.clip(values[i], fences[name].lower, fences[name].upper))
                findings[i].append(Finding(name, float(values[i]), fence, float(excess[i])))
    odd = []
    for index, own in findings.items():
        own.sort(key=lambda finding: -finding.excess)
        odd.append(OddImage(index, _reason(summaries[index], own, fences), own))
    return fences, sorted(odd, key=lambda image: (-image.score, image.index))


def blank_frames(summaries: Sequence[Mapping[str, float]]) -> set[int]:
    """The places of the images that are flat, or that hold only noise where the rest show more."""
    blank = {index for index, summary in enumerate(summaries) if summary.get("contrast") == 0}
    if len(summaries) >= FEWEST_IMAGES:
        odd = find_odd(summaries, PLAIN_BIAS)[1]
        blank |= {image.index for image in odd if image.reason == "blank"}
    return blank


def _level(summary: Mapping[str, float]) -> float:
    return abs(summary["brightness"]) + summary["contrast"]


def _in_common_units(summaries: Sequence[Mapping[str, float]]) -> Sequence[Mapping[str, float]]:
    """Brings 8-bit, 12-bit, 16-bit and float images to the range that most of them have.

    An image in that same range is never scaled, so a dark frame stays dark.
    """
    whites = [summary.get(WHITE_LEVEL, np.nan) for summary in summaries]
    known = sorted(white for white in whites if white > 0)
    if not known:
        return summaries
    usual_white = mode(known)
    alike = (each for each, white in zip(summaries, whites, strict=True) if white == usual_white)
    usual = median(map(_level, alike))
    converted = []
    for summary, white in zip(summaries, whites, strict=True):
        factor = 1.0
        if white > 0 and white != usual_white and usual and _level(summary):
            needed = usual / _level(summary)
            # A dim 16-bit image can look like a 12-bit one, so the nearer reading is taken.
            factor = min(1, usual_white / white, key=lambda each: abs(math.log(each / needed)))
            is_picture = summary.get("wavelength_px", 0) >= _NOISE_WAVELENGTH
            if is_picture and not 1 / _OTHER_UNITS < factor / needed < _OTHER_UNITS:
                factor = needed
        scaled = {key: factor * summary[key] for key in ("brightness", "contrast")}
        converted.append({**summary, **scaled})
    return converted


def _fence(
    values: np.ndarray, logarithmic: bool, least_spread: float, bias: float, quartiles: Quartiles
) -> tuple[Fences, np.ndarray]:
    """The fences in the measure's own units, and how far beyond them each value lies."""
    if logarithmic:
        usual = np.nanmedian(values) or np.nanmax(values) or 1
        values = np.log(np.maximum(values, _NOTHING * usual))
    plain = tukey_fences(values, bias, quartiles=quartiles)
    spread = max(plain.iqr, least_spread)
    lower, upper = plain.q1 - bias * spread, plain.q3 + bias * spread
    limits = np.array([plain.q1, plain.q3, lower, upper])
    q1, q3, low, high = (np.exp(limits) if logarithmic else limits).tolist()
    return Fences(q1, q3, low, high, bias), np.maximum(lower - values, values - upper) / spread


def _reason(
    summary: Mapping[str, float], findings: list[Finding], fences: dict[str, Fences]
) -> str:
    """Blur also lowers the contrast and lengthens the waves, so the measures are read together."""
    low = {finding.measure for finding in findings if finding.value < finding.fence}
    high = {finding.measure for finding in findings} - low
    first = findings[0].measure
    if "contrast" in low:
        left = summary["contrast"] / fences["contrast"].q1
        wavelength = summary.get("wavelength_px", np.nan)
        if not left or (left < _NOISY_BLANK and wavelength < _NOISE_WAVELENGTH):
            return "blank"
        if "brightness" in low and "sharpness" not in low:
            return "dark"
        if left < _SMOOTH_BLANK:
            return "blank or badly blurred"
        if "sharpness" in low or "wavelength_px" in high:
            return "blurred"
    return MEASURES[first].too_low if first in low else MEASURES[first].too_high
