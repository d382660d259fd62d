"""The colour of each class number, the same in every picture."""

import numpy as np

# The first four are Okabe and Ito's, which colour-blind readers can tell apart. From the
# thirteenth on, each is the colour that lies furthest from all before it (Glasbey et al. 2007).
# The distance is CIEDE2000 between tints on grey, with lightness counted half, because a tint over
# texture shows little of its lightness.
_CHOSEN = bytes.fromhex(
    "e69f00 56b4e9 009e73 f0e442 e8384f 8e5bd9 cc79a7 9bd645 0072b2 6fe3d2 d55e00 a9744f"
    "3c4b1e ff00c3 d2d2ff 0000ff e1e1b4 2d3c69 004b4b 00ff69 ff2d00 006900 78004b 692d2d"
    "a500ff 694b00 7896ff ff9687 87c387 ffd287 5a3c69 00e1ff 002da5 4bff00 ff78ff f00069"
    "96963c 690087 870f00 e1b4ff 004b1e 69ffb4 a5f0ff ffc3d2 3c0fb4 0069ff 5a9687 0087a5"
    "c3f000 d25a2d ff000f 96875a ffd2b4 ff5ab4 782d00 870f2d 6987b4 1eb40f 1e4b69 00ffe1"
    "7878b4 a54ba5 4b7800 3c3c96"
)
_GOLDEN_TURN = (5**0.5 - 1) / 2


def colours(count: int) -> np.ndarray:
    """RGB as uint8, shaped (count + 1, 3). Row 0 is for no data; row k does not depend on count."""
    chosen = np.frombuffer(bytes(3) + _CHOSEN, np.uint8).reshape(-1, 3)[: count + 1]
    numbers = np.arange(len(chosen), count + 1)[:, None]
    hue = 2 * np.pi * (numbers * _GOLDEN_TURN - np.arange(3) / 3)
    further = 120 + 25 * (numbers % 3) + 85 * np.cos(hue)
    return np.concatenate([chosen, further.astype(np.uint8)])


def css_colours(count: int) -> list[str]:
    """The same colours as a style sheet names them."""
    return [f"#{bytes(rgb).hex()}" for rgb in colours(count)]
