"""Flat phases in a textured image: pores, water, a blank surround.

Filters see their sharp edges as a texture of its own. So they are found first, by their tone, and
the texture around them is mirrored into them before it is filtered.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gabor_legion.arrays.grids import blur, local_range
from gabor_legion.legion import connected_components

_TEXTURED_SHARE = 0.25
"""The roughness of an image's texture is the one that this share of its cells exceed."""
_FLAT = 0.35
"""A flat cell and its neighbours have less than this share of that roughness."""
_LEAST_SHARE, _LEAST_CELLS = 0.003, 8
"""How many flat cells a phase needs, as a share of all and in number."""
_TOLERANCE = 0.2
"""How far a phase's tone may vary, in units of the image's contrast."""
_EVEN = 0.9
"""The share of its flat areas that must be within the tolerance. Others are smooth textures."""
_RING, _SURROUNDED = (2, 5), 0.8
"""So many cells away from a phase, this share of the cells are textured and of another tone."""
_CROWDED = 2
"""A phase has at most this many parts, on average, in each cluster of nearby ones."""
_DISTINCT = 0.04
"""At most this share of the textured cells may be nearer to a phase than `_GAP`."""
_GAP = 0.6
"""In units of the image's contrast."""
_MOST_PHASES = 4
_CORE = 2
"""Pixels. A part of a phase holds a square that reaches so far from its centre."""


@dataclass(frozen=True)
class FlatPhases:
    tones: np.ndarray
    """float32, shaped (phases, channels)."""

    def __len__(self) -> int:
        return len(self.tones)

    @classmethod
    def among(cls, tone: np.ndarray, roughness: np.ndarray, has_data: np.ndarray) -> Self:
        """From each cell's tone, shaped (rows, columns, channels), and its finest contrast."""
        least, most = local_range(blur(roughness, 0.7), roughness, 1)
        texture = np.quantile(least[has_data], 1 - _TEXTURED_SHARE)
        flat = has_data & (most < _FLAT * texture)
        enough = max(_LEAST_SHARE * has_data.sum(), _LEAST_CELLS)
        found = []
        if flat.sum() >= enough:
            pieces, values = connected_components(flat)[flat], tone[flat]
            places = np.flatnonzero(flat)
            for _ in range(_MOST_PHASES):
                if len(values) < enough:
                    break
                some = values[:: len(values) // 200 + 1]
                near = np.sum([(each[:, None] - each) ** 2 for each in some.T], 0) < _TOLERANCE**2
                centre = some[near[near.sum(axis=1).argmax()]].mean(axis=0)
                inside = np.linalg.norm(values - centre, axis=1) < _TOLERANCE
                touched = np.isin(pieces, pieces[inside])
                cells = np.zeros(flat.shape, bool)
                cells.flat[places[inside]] = True
                even = inside.sum() >= max(enough, _EVEN * touched.sum())
                if even and _stands_out(
                    cells, tone, centre, has_data & (least > _FLAT * texture), has_data
                ):
                    found.append(centre)
                places, pieces, values = places[~touched], pieces[~touched], values[~touched]
        return cls(np.array(found, np.float32).reshape(-1, tone.shape[2]))

    @classmethod
    def union(cls, parts: list[Self]) -> Self:
        """Each tone of the parts once."""
        tones = sorted((each for part in parts for each in part.tones), key=lambda each: each[0])
        kept: list[np.ndarray] = []
        for tone in tones:
            if all(np.linalg.norm(tone - other) > 2 * _TOLERANCE for other in kept):
                kept.append(tone)
        return cls(np.array(kept, np.float32).reshape(-1, parts[0].tones.shape[1]))

    def label(self, channels: np.ndarray) -> np.ndarray:
        """Each pixel's phase from 1, or 0 where there is texture."""
        phases = np.zeros(channels.shape[1:], np.int8)
        smooth = np.array([blur(channel, 0.7) for channel in channels])
        for number, tone in enumerate(self.tones, 1):
            distance, own = (
                np.linalg.norm(c - tone[:, None, None], axis=0) for c in (smooth, channels)
            )
            wide = local_range(distance, distance, _CORE)[1] < 2 * _TOLERANCE
            # From its cores the phase reaches out to the edge, where half the step is made.
            around = blur(distance * ~wide, 3) / (blur(~wide * np.float32(1), 3) + np.float32(1e-6))
            within = own < np.maximum(around / 2 + _TOLERANCE, 2 * _TOLERANCE)
            grown = _dilated(wide, _CORE)
            for _ in range(2):
                grown |= _dilated(grown, 1) & within
            phases[grown] = number
        return phases


def _stands_out(
    cells: np.ndarray,
    tone: np.ndarray,
    centre: np.ndarray,
    textured: np.ndarray,
    has_data: np.ndarray,
) -> bool:
    """Whether the flat `cells` lie in a texture of another tone, and are not its own elements."""
    near = _dilated(cells, _RING[0])
    ring, alike = (
        _dilated(cells, _RING[1]) & ~near & has_data,
        np.linalg.norm(tone - centre, axis=2) < _GAP,
    )
    # Flat patches that lie close together, like tiles, are the elements of a texture.
    crowded = connected_components(cells).max() > _CROWDED * connected_components(near).max()
    if crowded or not ring.any() or np.mean((textured & ~alike)[ring]) < _SURROUNDED:
        return False
    return bool(np.mean(alike[textured & ~near]) < _DISTINCT)


def _dilated(mask: np.ndarray, reach: int) -> np.ndarray:
    plane = mask.astype(np.float32)
    return local_range(plane, plane, reach)[1] > 0
