"""The images that the weights are fitted on, each seen in several ways."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import click
import imageio.v3 as iio
import numpy as np
from scipy.ndimage import zoom

from benchmarks.textures import equalised
from gabor_legion import Config, load_config, read_image
from training import mosaics, phases
from training.mosaics import Rng

FOLDS = 4


class Kind(NamedTuple):
    """A set of images, and its weight in the fit of each decision."""

    texture: float
    tone: float
    reading: float
    fold: int | None = None
    """A real set is left out as a whole, in this fold. Of the others, every fourth image is."""


MOSAIC_SETS = {
    "prague": Kind(6, 0, 3),
    "photos": Kind(3, 0.3, 5),
    "outex": Kind(1.2, 0, 1),
    "brodatz": Kind(1, 0, 1),
    "varied": Kind(1, 0, 1),
    "islands": Kind(1.2, 0, 1),
    "single": Kind(0.6, 0, 1),
}
REAL_SETS = {
    "uhcs": Kind(1, 0.1, 1, fold=0),
    "lumenstone": Kind(0.2, 2, 2, fold=0),
    "dubai": Kind(0.8, 0.6, 1, fold=0),
    "sonar": Kind(1, 0.1, 1, fold=1),
    "sandstone": Kind(0.1, 1, 1, fold=1),
    "sar_flevoland": Kind(0, 0.7, 0.5, fold=1),
    "ebc": Kind(1, 0.3, 1, fold=2),
    "metaldam": Kind(0.1, 1, 1, fold=2),
    "salinas_a": Kind(0, 0.4, 0.5, fold=2),
    "luad": Kind(0.8, 0.4, 1, fold=3),
    "superalloy": Kind(0.1, 1.2, 1, fold=3),
}
DERIVED = {
    "grey prague": Kind(2.5, 0, 2),
    "made patches": Kind(1.2, 0, 0.5),
    "made natural": Kind(1, 0, 1),
    "made artificial": Kind(0.8, 0, 1),
    "made single": Kind(0.7, 0, 2.5),
    "made specks": Kind(1, 0, 0),
    "made phases": Kind(0.3, 3, 3),
    "made pores": Kind(0.4, 1, 1),
    "made empty": Kind(0.4, 1, 1),
}
KINDS = MOSAIC_SETS | REAL_SETS | DERIVED
_LARGEST_VIEW = 700
"""Pixels a side. A larger image is cropped at random, except for a share of its views."""
_LEAST_VIEWS = 10
"""A set with fewer images than this shows each several times in a pass."""


class Example(NamedTuple):
    kind: str
    fold: int
    image: np.ndarray
    truth: np.ndarray
    """Classes from 0, or -1 where a pixel is not labelled."""
    changes: tuple[str, ...] = ()
    """To the default config."""

    @property
    def config(self) -> Config:
        return load_config(None, self.changes)

    @property
    def count(self) -> int:
        """The number of classes that a user would ask for: those that cover over 1%."""
        areas = np.bincount(self.truth[self.truth >= 0])
        return int(np.sum(areas > 0.01 * areas.sum()))

    def view(self, rng: Rng) -> Self:
        """Turned or mirrored, and at times resized, cropped, shaded, framed or spotted."""
        turns, step = rng.integers(4), rng.choice([1, -1])
        image, truth = (np.rot90(e, turns)[::step] for e in (np.atleast_3d(self.image), self.truth))
        sides = np.array(truth.shape)
        kept = (sides * rng.uniform(0.6, 0.9, 2)).astype(int) if rng.random() < 0.3 else sides - 4
        kept = np.maximum(kept, np.minimum(sides - 4, 64))
        if kept.prod() > _LARGEST_VIEW**2 and rng.random() < 0.5:
            kept = np.minimum(kept, _LARGEST_VIEW)
        starts = rng.integers(sides - kept + 1)
        window = tuple(slice(start, start + n) for start, n in zip(starts, kept, strict=True))
        image, truth = image[window], truth[window]
        if rng.random() < 0.25 and image.shape[2] <= 3:
            factor = rng.uniform(0.8, 1.25)
            image = np.dstack([zoom(band, factor, order=2) for band in image.T.astype("f4").mT])
            truth = zoom(truth, factor, order=0)
        if self.kind in MOSAIC_SETS or self.kind == "grey prague":
            if rng.random() < 0.2:
                place = np.indices(truth.shape).T / truth.shape - 0.5
                image = image * (1 + place @ rng.uniform(-0.35, 0.35, 2)).T[..., None]
            if rng.random() < 0.1:
                image, truth = mosaics.framed(image, truth, rng)
        if rng.random() < 0.07:
            image, truth = mosaics.with_glare(image, truth, rng)
        return self._replace(image=np.ascontiguousarray(image), truth=truth.copy())

    def with_other_settings(self, rng: Rng) -> Self:
        """At times with a smaller least area or other features, so that those controls work too."""
        changes = []
        if rng.random() < 0.08:
            changes.append(f"links.min_area={int(2 ** rng.uniform(5, 9))}")
        if rng.random() < 0.12:
            ratio = rng.choice([2**0.5, 2, 2])
            frequencies = rng.uniform(0.25, 0.42) / ratio ** np.arange(
                rng.integers(3, 5) * (3 - ratio) // 1
            )
            changes.append(f"bank.frequencies={frequencies.round(4).tolist()}")
            changes.append(f"bank.orientations={rng.choice([4, 6, 8])}")
        elif rng.random() < 0.04:
            changes.append(f"textons.m={rng.integers(6, 30)}")
        if rng.random() < (0.4 if changes else 0.03):
            changes.append(f"textons.cell={rng.choice([2, 2, 3, 6, 8])}")
        return self._replace(changes=(*changes, *self.changes))


def listing(data: Path, real: Path) -> dict[str, list[tuple[Path, Path]]]:
    """Each labelled set's images with their truth. Stops if a set is missing."""
    folders = {name: data / name for name in MOSAIC_SETS} | {
        name: real / name for name in REAL_SETS
    }
    sets = {}
    for name, folder in folders.items():
        images = {path.stem: path for path in folder.glob("images/*")}
        truths = sorted(folder.glob("truth/*"))
        if not truths or any(path.stem not in images for path in truths):
            raise click.UsageError(f"{folder} must hold images/ and truth/, with the same names.")
        sets[name] = [(images[path.stem], path) for path in truths]
    if not any(data.glob("plates/*")):
        raise click.UsageError(f"{data / 'plates'} must hold images of one texture each.")
    return sets


@cache
def labelled(data: Path, real: Path) -> list[Example]:
    examples = []
    for kind, pairs in listing(data, real).items():
        for number, (image_path, truth_path) in enumerate(pairs):
            image, truth = np.asarray(read_image(image_path)), iio.imread(truth_path).astype(int)
            fold = KINDS[kind].fold
            truth = truth - 1 if kind in REAL_SETS else np.unique(truth, return_inverse=True)[1]
            examples.append(Example(kind, number % FOLDS if fold is None else fold, image, truth))
            if kind == "prague":
                grey = (image @ [0.299, 0.587, 0.114]).round().astype(np.uint8)
                examples.append(examples[-1]._replace(kind="grey prague", image=grey))
    return examples


@cache
def plates(data: Path) -> list[np.ndarray]:
    """The images of one texture in single/images and plates, each name once."""
    files = {p.name: p for name in ("single/images", "plates") for p in data.glob(f"{name}/*")}
    return [equalised(iio.imread(files[name])) for name in sorted(files)]


def generated(kind: str, number: int, plates: list[np.ndarray], rng: Rng) -> Example:
    changes: tuple[str, ...] = ()
    if kind == "made empty":
        image, truth = phases.empty_field(rng)
    elif kind in ("made phases", "made pores"):
        image, truth = phases.flat_phases(rng, plates, (kind == "made pores") * (1 + number % 2))
    else:
        regions, patches, even = mosaics.regions, mosaics.patches, mosaics.even
        plans = {
            "made patches": [patches],
            "made natural": [regions, regions, even],
            "made artificial": [regions, regions, patches, regions, patches, even],
            "made single": [even],
            "made specks": [mosaics.specks],
        }[kind]
        either = kind in ("made specks", "made single")
        artificial = kind == "made artificial" or (either and number % 3)
        palette = mosaics.artificial(rng) if artificial else plates
        truth = plans[number % len(plans)](rng) % len(palette)
        style = rng.choice([mosaics.stain, mosaics.spectral, mosaics.paint], p=[0.22, 0.13, 0.65])
        image = style(truth, palette, rng)
        if kind == "made specks":
            changes = (f"links.min_area={rng.integers(50, 260)}",)
    if rng.random() < 0.07:
        image, truth = mosaics.with_glare(np.atleast_3d(image), truth, rng)
    return Example(kind, number % FOLDS, image, truth, changes)


_GENERATED = {
    "made patches": 20,
    "made natural": 28,
    "made artificial": 36,
    "made single": 24,
    "made specks": 20,
}
_GENERATED |= {"made phases": 48, "made pores": 16, "made empty": 16}


class Draw(NamedTuple):
    """Names one random view, so that a worker can make it by itself."""

    data: Path
    real: Path
    kind: str
    number: int
    seed: int

    @property
    def fold(self) -> int:
        if self.kind in _GENERATED:
            return self.number % FOLDS
        return self._original().fold

    def example(self) -> tuple[Example, Rng]:
        rng = np.random.default_rng([self.seed, self.number, list(KINDS).index(self.kind)])
        if self.kind in _GENERATED:
            return generated(self.kind, self.number, plates(self.data), rng), rng
        return self._original().view(rng), rng

    def _original(self) -> Example:
        own = [each for each in labelled(self.data, self.real) if each.kind == self.kind]
        return own[self.number % len(own)]


def draws(data: Path, real: Path, decision: str, seed: int) -> Iterator[Draw]:
    """One pass over the images that have a weight in a decision."""
    counts = {kind: len(pairs) for kind, pairs in listing(data, real).items()}
    for kind, count in (counts | {"grey prague": counts["prague"]} | _GENERATED).items():
        if weight := getattr(KINDS[kind], decision):
            count = max(count, _LEAST_VIEWS)
            # An image of little weight is seen in only some of the passes.
            seen = count if weight > 0.3 else max(count // 4, 3)
            yield from (Draw(data, real, kind, seed * seen + k, seed) for k in range(seen))
