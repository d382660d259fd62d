"""points.json: how the points were drawn, and whether that still fits the folder's maps.

A point's weight comes from the map on which it was drawn. So later maps of the same images change
the mapped shares and the accuracies, but neither the corrected shares nor their intervals.
"""

import math
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np

from gabor_legion.batch.check.maps import Maps
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.atomic import atomic_path
from gabor_legion.measure.estimate import UNANSWERED, Sample
from gabor_legion.measure.sampling import FEWEST_POINTS, allocate, spread

Place = tuple[str, int, int]
"""An image's name, a row and a column."""

MAX_POINTS = 20_000
_REDRAWS = 30
"""A point that falls on an earlier one is drawn again, at most so many times."""
_START_AGAIN = "To start again, move points.csv and points.json out of the folder, and draw anew."


class Frame(msgspec.Struct, frozen=True):
    """An image as it was at the first draw."""

    source: str
    pixels: int
    weight: float
    """Its fraction of the folder's area."""


class Drawn(msgspec.Struct, array_like=True):
    image: str
    row: int
    column: int
    strata: str
    """The digest of the maps on which it was drawn."""
    stratum: int
    """Its class in those maps."""
    mapped: int
    """Its class in the design's `maps`."""

    @property
    def place(self) -> Place:
        return self.image, self.row, self.column


class Design(msgspec.Struct, kw_only=True):
    format: Literal["gabor-legion points"] = "gabor-legion points"
    version: Literal[1] = 1
    frames: dict[str, Frame]
    maps: str
    """The digest of the latest maps to whose classes the answers are known to refer."""
    names: list[str]
    """The classes of those maps."""
    former_names: dict[str, int]
    """Every name that these classes have had, since an answer may use it."""
    weights: dict[str, list[float]] = {}
    """For each set of maps on which points were drawn, each class's fraction of the area."""
    points: list[Drawn] = []

    @classmethod
    def of(cls, maps: Maps) -> Self:
        return cls(
            frames=_frames(maps),
            maps=maps.digest,
            names=maps.names,
            former_names=_numbers(maps.names),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            design = msgspec.json.decode(path.read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError) as error:
            problem = f"cannot be read ({error})" if path.exists() else "is missing"
            raise InputError(
                f"{path} {problem}, and only it says how the points were drawn. {_START_AGAIN}"
            ) from error
        for point in design.points:
            strata = range(1, len(design.weights.get(point.strata, ())))
            classes = range(1, len(design.names) + 1)
            if not (
                point.image in design.frames and point.stratum in strata and point.mapped in classes
            ):
                raise InputError(f"{path} has been changed by hand. {_START_AGAIN}")
        return design

    def save(self, path: Path) -> None:
        with atomic_path(path) as draft:
            draft.write_bytes(msgspec.json.encode(self))

    def follow(self, maps: Maps, *, any_classes: bool) -> None:
        """Move on to the folder's present maps, or refuse if the answers do not carry over."""
        if change := _change_of_images(self.frames, _frames(maps)):
            raise _no_longer_valid(change)
        mapped = [point.mapped for point in self.points]
        if maps.digest != self.maps:
            mapped = maps.classes_at([point.place for point in self.points])
        if not all(mapped):
            raise _no_longer_valid(f"{self.points[mapped.index(0)].image} has lost a part")
        change = self._change_of_classes(maps.names, mapped)
        if change and not any_classes:
            raise UsageError(
                f"{change} since the points were drawn, so an answer may no longer mean the same."
                " Go through the answers with the present classes in mind, then run"
                " `gabor-legion check` with --reviewed."
            )
        self.maps, self.names = maps.digest, maps.names
        self.former_names = ({} if change else self.former_names) | _numbers(maps.names)
        for point, k in zip(self.points, mapped, strict=True):
            point.mapped = k

    def draw(self, maps: Maps, count: int, seed: int) -> None:
        """Add points in random order, so that any first part of them is a fair sample too."""
        totals, room = maps.areas.sum(axis=0), (maps.class_pixels() + 1) // 2
        fewest = 1 if maps.digest in self.weights else np.minimum(room, FEWEST_POINTS).sum()
        most = min(MAX_POINTS, room.sum()) - len(self.points)
        if not fewest <= count <= most:
            raise UsageError(
                f"these maps take {fewest} to {most} more points, and you asked for {count}."
            )
        self.weights.setdefault(maps.digest, (totals / totals.sum()).tolist())
        random = np.random.default_rng([seed, len(self.points)])
        earlier = [point.stratum for point in self.points if point.strata == maps.digest]
        wanted = allocate(totals, np.bincount(earlier, minlength=len(totals)), room, count)
        taken, new = {point.place for point in self.points}, []
        for _ in range(_REDRAWS):
            images, classes, fractions = spread(maps.areas, wanted, random)
            for index, (name, image) in enumerate(maps.images.items()):
                if (own := images == index).any():
                    spots = image.open().locate(classes[own], fractions[own]).tolist()
                    for (row, column), k in zip(spots, classes[own].tolist(), strict=True):
                        if (name, row, column) not in taken:
                            taken.add((name, row, column))
                            new.append(Drawn(name, row, column, maps.digest, k, k))
                            wanted[k] -= 1
        self.points += [new[index] for index in random.permutation(len(new))]

    def sample(self, truth: np.ndarray) -> Sample:
        """Draws on different maps are independent samples, and count by their answers."""
        weights: list[float] = []
        stratum = np.array([point.stratum for point in self.points])
        answered = truth != UNANSWERED
        for strata, fractions in self.weights.items():
            own = np.array([point.strata == strata for point in self.points])
            stratum[own] += len(weights)
            weights += [fraction * answered[own].sum() / answered.sum() for fraction in fractions]
        mapped = np.array([point.mapped for point in self.points])
        return Sample(np.array(weights), stratum, mapped, truth)

    def _change_of_classes(self, names: list[str], mapped: list[int]) -> str | None:
        """A class may get another name, but not another number."""
        if len(names) != len(self.names):
            return f"the number of classes has gone from {len(self.names) - 1} to {len(names) - 1}"
        for old, new in zip(self.names, names, strict=True):
            if old != new and old in names:
                return f"the class {old!r} has got another number"
        before = [point.mapped for point in self.points]
        if before == mapped:
            return None
        from scipy.optimize import linear_sum_assignment  # SciPy is slow to import.

        table = np.zeros((len(names) + 1, len(names) + 1))
        np.add.at(table, (before, mapped), 1)
        table = table[1:-1, 1:-1]  # Without no data and the unknown class.
        for old, new in zip(*linear_sum_assignment(table, maximize=True), strict=True):
            if old != new and table[old, new] > table[old].sum() / 2:
                return f"most of class {old + 1} has become class {new + 1}"
        return None


def _numbers(names: list[str]) -> dict[str, int]:
    return {name: k for k, name in enumerate(names, 1)}


def _frames(maps: Maps) -> dict[str, Frame]:
    weights = (maps.areas.sum(axis=1) / maps.areas.sum()).tolist()
    return {
        name: Frame(image.result.source_checksum, image.sizes[0], weight)
        for (name, image), weight in zip(maps.images.items(), weights, strict=True)
    }


def _change_of_images(before: dict[str, Frame], now: dict[str, Frame]) -> str | None:
    for name in sorted(before.keys() ^ now.keys()):
        return f"the image {name} has been {'added' if name in now else 'removed'}"
    for name, frame in now.items():
        if (frame.source, frame.pixels) != (before[name].source, before[name].pixels):
            return f"the image {name}, or the part of it that has data, has changed"
    if not all(math.isclose(now[name].weight, before[name].weight, rel_tol=1e-4) for name in now):
        return "the sizes of the images' pixels have changed"
    return None


def _no_longer_valid(change: str) -> UsageError:
    return UsageError(
        f"{change} since the points were drawn, so they are no longer a sample of this folder."
        f" {_START_AGAIN}"
    )
