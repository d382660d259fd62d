"""Seeded texture mosaics with curved borders and their truth, of any size.

python -m benchmarks.mosaics OUT --side 16384 --regions 400
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import click
import numpy as np
import tifffile
from scipy.spatial import Delaunay

from benchmarks.textures import PROCEDURAL, texture
from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import windows

TILE = 512


class Mosaic:
    """Voronoi regions of about equal size, bent by waves and filled with textures.

    `textures` are names of procedural ones, or uint8 plates, which are mirrored if too small.
    Class k is `textures[k - 1]`. No texture is used twice while another is unused, and touching
    regions differ wherever there are enough textures (eight almost always are).
    """

    def __init__(
        self,
        shape: int | tuple[int, int] = 512,
        regions: int = 5,
        *,
        seed: int = 0,
        textures: Sequence[str | np.ndarray] = PROCEDURAL,
    ) -> None:
        self.shape = (shape, shape) if isinstance(shape, int) else shape
        rng = np.random.default_rng(seed)
        self._textures = textures
        self._spacing = math.sqrt(math.prod(self.shape) / regions)
        self._centres = _scatter(self.shape, regions, rng)
        self._bends = rng.uniform(0, 2 * np.pi, (2, 2))
        self._class = np.r_[0, 1 + _assign(self._centres, len(textures), rng)].astype(np.uint16)
        self._shifts = rng.random((regions + 1, 2))

    @cached_property
    def image(self) -> np.ndarray:
        """Grey, uint8."""
        return self.pixels(self._whole)

    @cached_property
    def labels(self) -> np.ndarray:
        """Each pixel's region, from 1."""
        return self.regions(self._whole)

    @property
    def classes(self) -> np.ndarray:
        """Each pixel's texture, from 1."""
        return self._class[self.labels]

    def regions(self, window: Window) -> np.ndarray:
        down, right = (axis.astype(np.float32) for axis in np.ogrid[window])
        # One shear after another never folds the plane, so regions stay whole.
        down = down + self._wave(right, self._bends[0])
        right = right + self._wave(down, self._bends[1])
        middle = np.array([down.max() + down.min(), right.max() + right.min()]) / 2
        away = np.hypot(*(self._centres - middle).T)
        nearby = np.flatnonzero(away <= away.min() + np.hypot(np.ptp(down), np.ptp(right)))
        labels, nearest = np.zeros(down.shape, np.uint16), np.full(down.shape, np.inf, np.float32)
        for index in nearby:
            row, column = self._centres[index]
            distance = (down - row) ** 2 + (right - column) ** 2
            labels[distance < nearest] = index + 1
            np.minimum(nearest, distance, out=nearest)
        return labels

    def textures(self, window: Window) -> np.ndarray:
        return self._class[self.regions(window)]

    def pixels(self, window: Window) -> np.ndarray:
        labels = self.regions(window)
        pixels = np.zeros(labels.shape, np.uint8)
        for label in np.flatnonzero(np.bincount(labels.ravel())):
            np.copyto(pixels, self._fill(label, window), where=labels == label)
        return pixels

    def write(self, folder: Path, name: str = "mosaic") -> None:
        """Write tiled TIFFs into images/, truth/ (regions) and classes/, a tile at a time."""
        write_tiles(folder / f"images/{name}.tif", self.shape, self.pixels)
        write_tiles(folder / f"truth/{name}.tif", self.shape, self.regions, "zlib")
        write_tiles(folder / f"classes/{name}.tif", self.shape, self.textures, "zlib")

    @property
    def _whole(self) -> Window:
        return slice(0, self.shape[0]), slice(0, self.shape[1])

    def _fill(self, label: int, window: Window) -> np.ndarray:
        source = self._textures[self._class[label] - 1]
        periodic = isinstance(source, str)
        plate = texture(source) if periodic else source
        for axis, side in enumerate(plate.shape):
            slack = side if periodic else max(side - self.shape[axis], 0)
            index = np.r_[window[axis]] + int(self._shifts[label, axis] * slack)
            index %= side if periodic else 2 * side
            plate = plate.take(np.minimum(index, 2 * side - 1 - index), axis)
        return plate

    def _wave(self, position: np.ndarray, phases: np.ndarray) -> np.ndarray:
        turn = position * (2 * np.pi / self._spacing)
        slow, quick = phases.tolist()
        return self._spacing * (
            0.08 * np.sin(0.8 * turn + slow) + 0.035 * np.sin(1.9 * turn + quick)
        )


def write_tiles(
    path: Path,
    shape: tuple[int, int],
    draw: Callable[[Window], np.ndarray],
    compression: str | None = None,
) -> None:
    """A tiled TIFF, of which only one tile is in memory at a time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tiles = map(draw, windows(shape, TILE))
    first = next(tiles)
    layout = {"shape": shape, "dtype": first.dtype, "tile": (TILE, TILE)}
    tifffile.imwrite(path, chain([first], tiles), compression=compression, **layout)


def _scatter(shape: tuple[int, int], count: int, rng: np.random.Generator) -> np.ndarray:
    """Points that keep their distance: each is the loneliest of a few candidates."""
    margin = np.minimum(0.25 * math.sqrt(math.prod(shape) / count), np.divide(shape, 2))
    points = rng.uniform(margin, shape - margin, (1, 2))
    while len(points) < count:
        candidates = rng.uniform(margin, shape - margin, (20, 2))
        room = np.linalg.norm(candidates[:, None] - points, axis=2).min(axis=1)
        points = np.vstack([points, candidates[room.argmax()]])
    return points.astype(np.float32)


def _assign(centres: np.ndarray, textures: int, rng: np.random.Generator) -> np.ndarray:
    """A texture for each region: the rarest so far of those that its neighbours lack."""
    if len(centres) <= max(textures, 3):
        return np.resize(rng.permutation(textures), len(centres))
    starts, neighbours = Delaunay(centres).vertex_neighbor_vertices
    chosen, uses = np.full(len(centres), -1), rng.random(textures)
    for region in np.argsort(centres[:, 0]):
        taken = np.isin(range(textures), chosen[neighbours[starts[region] : starts[region + 1]]])
        chosen[region] = np.argmin(uses + len(centres) * taken)
        uses[chosen[region]] += 1
    return chosen


@click.command(help=__doc__)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--side", default=2048, show_default=True)
@click.option("--regions", default=20, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(out: Path, side: int, regions: int, seed: int) -> None:
    Mosaic(side, regions, seed=seed).write(out)


if __name__ == "__main__":
    main()
