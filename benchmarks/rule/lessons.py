"""The pictures that the rule is fitted on, each seen in several ways."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import imageio.v3 as iio
import numpy as np

from benchmarks.accuracy import labelled_sets
from benchmarks.rule.pictures import mosaics, patchworks
from gabor_legion import read_image

FOLDS = 4


class Lesson(NamedTuple):
    kind: str
    fold: int
    image: np.ndarray
    truth: np.ndarray

    def view(self, rng: np.random.Generator) -> "Lesson":
        """Turned or mirrored, and at times cropped or unevenly lit."""
        image, truth = self.image, self.truth
        turns, step = rng.integers(4), rng.choice([1, -1])
        image, truth = (np.rot90(each, turns)[::step] for each in (image, truth))
        sides = np.array(truth.shape)
        kept = sides * rng.uniform(0.6, 0.9, 2) if rng.random() < 0.35 else sides - 4
        top, left = rng.integers(sides - kept.astype(int) + 1)
        image, truth = (
            e[top : top + int(kept[0]), left : left + int(kept[1])] for e in (image, truth)
        )
        if rng.random() < 0.25:
            place = np.indices(truth.shape).T / truth.shape - 0.5
            image = np.atleast_3d(image) * (1 + place @ rng.uniform(-0.35, 0.35, 2)).T[..., None]
        return self._replace(image=image, truth=truth)


def lessons(folder: Path) -> Iterator[Lesson]:
    """The labelled sets in `folder`, and pictures made of its images of one texture."""
    plates = []
    for kind, pairs in labelled_sets(folder):
        for number, (image, truth) in enumerate(pairs):
            lesson = Lesson(kind, number % FOLDS, np.asarray(read_image(image)), iio.imread(truth))
            if np.ptp(lesson.truth) == 0:
                plates.append(lesson.image)
            yield lesson
    made = {
        "made patchworks": patchworks(plates, 12),
        "made small": mosaics(plates, 16, [128, 192, 256], range(2, 5)),
        "made even": mosaics(plates, 12, [96, 128, 256, 384], range(1, 2)),
        "made procedural": mosaics(_procedural(), 12, [128, 256, 384], range(1, 7)),
    }
    for kind, pictures in made.items():
        yield from (Lesson(kind, number % FOLDS, *each) for number, each in enumerate(pictures))


def _procedural() -> list[np.ndarray]:
    from benchmarks.textures import PHOTOGRAPHS, PROCEDURAL, photograph, texture

    return [*map(texture, PROCEDURAL), *map(photograph, PHOTOGRAPHS)]
