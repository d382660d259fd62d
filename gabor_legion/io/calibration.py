"""The size of a pixel, and units of length."""

import math
from dataclasses import dataclass

MICROMETRE = "µm"
METRES = {
    "pm": 1e-12,
    "Å": 1e-10,
    "nm": 1e-9,
    MICROMETRE: 1e-6,
    "mm": 1e-3,
    "cm": 1e-2,
    "in": 0.0254,
    "ft": 0.3048,
    "m": 1.0,
    "km": 1e3,
}
_SPELLINGS = {
    MICROMETRE: ("um", "\N{GREEK SMALL LETTER MU}m", "\\u00b5m", "micron", "micrometer"),
    "Å": ("å", "\\u00c5", "angstrom"),
    "nm": ("nanometer",),
    "mm": ("millimeter",),
    "cm": ("centimeter",),
    "m": ("meter",),
    "in": ("inch",),
}
_UNITS = {unit: unit for unit in METRES} | {
    spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings
}


def unit_symbol(spelling: str) -> str | None:
    """The key in `METRES` for a unit of length as people and programs spell it."""
    return _UNITS.get(spelling.strip().lower().removesuffix("s").replace("metre", "meter"))


@dataclass(frozen=True, slots=True)
class PixelSize:
    """A pixel's width `x` and height `y`, in `unit`, a key of `METRES`."""

    x: float
    y: float
    unit: str

    def to(self, unit: str) -> "PixelSize":
        factor = METRES[self.unit] / METRES[unit]
        # Rounding keeps 500 nm from becoming 0.5000000000000001 µm.
        return PixelSize(float(f"{self.x * factor:.12g}"), float(f"{self.y * factor:.12g}"), unit)

    @property
    def is_valid(self) -> bool:
        return 0 < self.x < math.inf and 0 < self.y < math.inf
