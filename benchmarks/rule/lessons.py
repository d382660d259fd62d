"""The pictures that the rule is fitted on, each seen in several ways."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import imageio.v3 as iio
import numpy as np
from scipy.ndimage import zoom

from benchmarks.accuracy import labelled_sets
from benchmarks.rule.pictures import (
    Rng,
    artificial,
    even,
    framed,
    paint,
    patches,
    plain,
    regions,
    specks,
    stain,
)
from benchmarks.textures import equalised
from gabor_legion import Config, load_config, read_image

FOLDS = 4


class Lesson(NamedTuple):
    kind: str
    fold: int
    image: np.ndarray
    truth: np.ndarray
    min_area: int | None = None
    cuts: int = 0
    """How often each side is cut, to be looked at in fields."""
    as_folder: bool = False
    """Whether those fields stand for separate images."""

    @property
    def config(self) -> Config:
        return load_config({"links": {"min_area": self.min_area}})

    def view(self, rng: Rng) -> Self:
        """Turned or mirrored, and at times resized, cropped shaded, framed or finely split."""
        turns, step = rng.integers(4), rng.choice([1, -1])
        image, truth = (np.rot90(e, turns)[::step] for e in (np.atleast_3d(self.image), self.truth))
        if rng.random() < 0.25:
            factor = rng.uniform(0.8, 1.25)
            image = np.dstack([zoom(band, factor, order=2) for band in image.T.astype(float).mT])
            truth = zoom(truth, factor, order=0)
        sides = np.array(truth.shape)
        kept = (sides * rng.uniform(0.6, 0.9, 2)).astype(int) if rng.random() < 0.3 else sides - 4
        window = tuple(
            slice(a, a + n) for a, n in zip(rng.integers(sides - kept + 1), kept, strict=True)
        )
        image, truth = image[window], truth[window]
        if rng.random() < 0.2:
            place = np.indices(truth.shape).T / truth.shape - 0.5
            image = image * (1 + place @ rng.uniform(-0.35, 0.35, 2)).T[..., None]
        if rng.random() < 0.12:
            image, truth = framed(image, truth, rng)
        min_area = int(2 ** rng.uniform(5, 9)) if rng.random() < 0.08 else None
        return self._replace(image=image, truth=truth, min_area=self.min_area or min_area)

    def in_parts(self, rng: Rng) -> Self:
        """In fields of 128 pixels a side or more. A smaller picture stays whole."""
        most = min(self.truth.shape) // 128 - 1
        cuts = int(rng.integers(1, most + 1)) if most > 0 else 0
        return self._replace(cuts=cuts, as_folder=rng.random() < 0.5)


def labelled(folder: Path) -> Iterator[Lesson]:
    for kind, pairs in labelled_sets(folder):
        for number, (image, truth) in enumerate(pairs):
            yield Lesson(kind, number % FOLDS, np.asarray(read_image(image)), iio.imread(truth))


def read_plates(folder: Path) -> list[np.ndarray]:
    """The images of one texture in single/images and plates, each name once."""
    files = {
        path.name: path for name in ("single/images", "plates") for path in folder.glob(f"{name}/*")
    }
    return [equalised(iio.imread(files[name])) for name in sorted(files)]


def generated(plates: list[np.ndarray], rng: Rng) -> Iterator[Lesson]:
    def natural(_: Rng) -> list[np.ndarray]:
        return plates

    def any_kind(rng: Rng) -> list[np.ndarray]:
        return [natural, natural, artificial, artificial, plain][rng.integers(5)](rng)

    for kind, count, plans, textures in [
        ("made patches", 24, [patches], natural),
        ("made natural", 30, [regions, regions, even], natural),
        ("made artificial", 36, [regions, regions, patches, regions, patches, even], artificial),
        ("made plain", 20, [regions, patches, regions, patches, even], plain),
        ("made specks", 16, [specks], any_kind),
    ]:
        for number in range(count):
            truth, palette = plans[number % len(plans)](rng), textures(rng)
            truth %= len(palette)
            image = (stain if rng.random() < 0.25 else paint)(truth, palette, rng)
            min_area = int(rng.integers(50, 260)) if specks in plans else None
            yield Lesson(kind, number % FOLDS, image, truth, min_area)
