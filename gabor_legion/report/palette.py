"""The colour of each class or region number, the same in every picture."""

import numpy as np
from PIL import ImageColor

# The first four are Okabe and Ito's, which colour-blind readers can tell apart. Each hue comes
# once before any comes again, because a tint over texture shows little of its lightness.
_FIRST = (
    *("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#e8384f", "#8e5bd9"),
    *("#cc79a7", "#9bd645", "#0072b2", "#6fe3d2", "#d55e00", "#a9744f"),
)
_GOLDEN_TURN = (5**0.5 - 1) / 2


def colours(count: int) -> np.ndarray:
    """RGB as uint8, shaped (count + 1, 3). Row 0 is for no data; row k does not depend on count."""
    numbers = np.arange(count + 1)[:, None]
    hue = 2 * np.pi * (numbers * _GOLDEN_TURN - np.arange(3) / 3)
    table = (120 + 25 * (numbers % 3) + 85 * np.cos(hue)).astype(np.uint8)
    named = [ImageColor.getrgb(name) for name in ("black", *_FIRST)[: count + 1]]
    table[: len(named)] = named
    return table
