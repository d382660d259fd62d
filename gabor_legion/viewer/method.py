"""Every call that the viewer makes to the segmentation method."""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from gabor_legion import legion, shared
from gabor_legion.arrays.sources import Source, Window
from gabor_legion.classes.marks.sample import Sample
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.errors import UsageError
from gabor_legion.feature_cache import FeatureCache
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.io.page import Page
from gabor_legion.report.phases import MOST_GROUPS
from gabor_legion.viewer.marking import Marking
from gabor_legion.viewer.pyramid import Pyramid

MOST_PREVIEWED_PIXELS = 2**24

_MOST_PREPARED_PIXELS = 2**26
_IMAGES_WITH_FEATURES = 2


def class_names(model: bytes | None) -> tuple[str, ...]:
    return tuple(_decoded(model).names) if model else ()


def renamed(model: bytes, names: Sequence[str]) -> bytes:
    """The model's classes with the first of these names. Those that get one name become one."""
    old = _decoded(model)
    new = list(names[: len(old.names)])
    return model if new == list(old.names) else old.renamed(new).to_json()


def is_only_renamed(model: bytes | None, original: bytes | None) -> bool:
    return bool(model and original and _unnamed(model) == _unnamed(original))


@lru_cache(maxsize=4)
def _unnamed(model: bytes) -> bytes:
    """Equal for models that differ in nothing but their names."""
    decoded = _decoded(model)
    return decoded.renamed(_numbered(len(decoded.names))).to_json()


def _numbered(count: int) -> list[str]:
    return [f"class {k}" for k in range(1, count + 1)]


@lru_cache(maxsize=4)
def _decoded(model: bytes) -> ClassModel:
    return ClassModel.from_json(model)


class Learner:
    """Learns as `segment --marks` does, but keeps all that a new stroke does not change."""

    def __init__(self, pages: Mapping[str, Page], config: Config) -> None:
        if config.links.method != "adaptive":
            raise UsageError("The angle link has no classes to teach. Use the default preset.")
        self._pages, self._names, self._config = pages, sorted(pages), config
        self._lock = threading.Lock()
        self._levels = cache(
            lambda name: Normalisation.of(self._source(name), config.textons.scale)
        )
        self._model = lru_cache(1)(self._learn)
        self._held: _Features | None = None
        self._spots: dict[int, list[tuple[str, int, int]]] = {}

    def prepare(self, marking: Marking, name: str) -> None:
        """Do the slow part now, so that the first stroke on this image need not wait for it."""
        pages = [self._pages[each] for each in {name, *self._chosen(marking)}]
        if sum(math.prod(page.shape) for page in pages) <= _MOST_PREPARED_PIXELS:
            with self._lock:
                self._samples(marking)
                self._features(marking).of(name).sample(None, images=len(self._names))

    def predict(self, marking: Marking, name: str, window: Window) -> np.ndarray:
        """The classes that `segment` would give to a window of an image."""
        if math.prod(axis.stop - axis.start for axis in window) > MOST_PREVIEWED_PIXELS:
            raise UsageError("Zoom in to see what your marks do here.")
        with self._lock:
            features = self._features(marking)
            if marking.base and not marking.maps:
                return features.uncorrected(name)[window]
            model = self._model(marking)
            return features.of(name).predict(model, window, marking.maps.get(name))

    def model_of(self, name: str, class_map: Source, count: int) -> bytes:
        """A model for the folder that has the classes of one image's map."""
        with self._lock:
            features = self._features(Marking())
            sample, names = features.of(name).sample(class_map, images=1), _numbered(count)
            model = shared.model_from_marks([sample], names, self._config, features.common)
            # The model has the same normalisation, and all its classes are taught, so nothing
            # that has been worked out so far depends on it.
            features.base, features.key = model, _unnamed(encoded := model.to_json())
            return encoded

    def spots(self, marking: Marking, count: int) -> list[tuple[str, int, int]]:
        """The image, row and column of typical spots. They stay the same while they are named."""
        with self._lock:
            if count not in self._spots:
                names, samples = self._chosen(marking), self._samples(marking)
                found = shared.typical_spots(samples, count)
                self._spots[count] = [(names[at], int(y), int(x)) for at, y, x in found]
            return self._spots[count]

    def _learn(self, marking: Marking) -> ClassModel:
        if not marking.base and not marking.has_two_classes():
            raise UsageError("Mark two classes or more, and the rest of the image will follow.")
        samples, features = self._samples(marking), self._features(marking)
        base = _decoded(marking.base) if marking.base else None
        return shared.model_from_marks(
            samples, marking.names, self._config, features.common, base=base
        )

    def _samples(self, marking: Marking) -> list[Sample]:
        features = self._features(marking)
        return [features.sample(name, marking.maps.get(name)) for name in self._chosen(marking)]

    def _chosen(self, marking: Marking) -> list[str]:
        marked = {index for index, name in enumerate(self._names) if name in marking.maps}
        return [self._names[index] for index in shared.sampled_images(len(self._names), marked)]

    def _features(self, marking: Marking) -> "_Features":
        """They depend on the base model, or else on the images that give the common levels."""
        key = _unnamed(marking.base) if marking.base else self._chosen(marking)
        if self._held is None or self._held.key != key:
            base = _decoded(marking.base) if marking.base else None
            levels = map(self._levels, self._chosen(marking))
            common = base.normalisation if base else Normalisation.common(list(levels))
            self._held = _Features(key, self._pages, self._config, common, base)
        return self._held

    def _source(self, name: str) -> Source:
        return Pyramid(self._pages[name]).source


class _Features:
    """What is kept of the folder under one normalisation and base model."""

    def __init__(
        self,
        key: object,
        pages: Mapping[str, Page],
        config: Config,
        common: Normalisation,
        base: ClassModel | None,
    ) -> None:
        self.key, self.common, self.base = key, common, base
        self._pages, self._config = pages, config
        self._samples: dict[str, tuple[Source | None, Sample]] = {}
        self.of = lru_cache(_IMAGES_WITH_FEATURES)(self._cache)
        self.uncorrected = lru_cache(1)(self._uncorrected)

    def sample(self, name: str, marks: Source | None) -> Sample:
        """An image's features are kept if it has marks, since it is likely to get more."""
        if name not in self._samples or self._samples[name][0] is not marks:
            features = self.of(name) if marks else self._cache(name)
            self._samples[name] = marks, features.sample(marks, images=len(self._pages))
        return self._samples[name][1]

    def _uncorrected(self, name: str) -> np.ndarray:
        """The classes that the base model gives to a whole image."""
        assert self.base is not None
        rows, columns = self._pages[name].shape
        return self.of(name).predict(self.base, np.s_[0:rows, 0:columns])

    def _cache(self, name: str) -> FeatureCache:
        return FeatureCache(Pyramid(self._pages[name]).source, self._config, self.common, self.base)


def regions(class_map: np.ndarray, config: Config) -> legion.LabelMap:
    """Run the oscillators on a class map. The groups that fire together are its regions."""
    cell = legion.cell_size((class_map.shape[0], class_map.shape[1]), config)
    links = legion.link_pixels(np.ascontiguousarray(class_map), cell, config.legion.neighbours)
    return legion.LabelMap(links, legion.run(links, config.legion))


@dataclass(frozen=True)
class Turns:
    """The largest groups of a class map and one chosen group, in their order of firing."""

    count: int
    """Of all the groups."""
    places: np.ndarray
    """For each pixel: 0 if it has no data, 1 if its group is not among these, else 2 and up."""
    times: np.ndarray
    x: np.ndarray
    """The activity of each of the groups at each of the times, shaped (times, groups)."""
    trace: tuple[np.ndarray, np.ndarray]
    """The times and the activity of the chosen group, or else the largest, over the whole run."""


def turns(class_map: np.ndarray, config: Config, chosen: tuple[int, int] | None) -> Turns:
    """`chosen` is the row and column of a pixel whose group must be among those followed."""
    found = regions(class_map, config)
    labels, firing = found.labels(), found.firing
    if not firing.count:
        raise UsageError("There is no region in view.")
    sizes = np.bincount(labels.ravel())
    if chosen and labels[chosen]:
        sizes[labels[chosen]] = labels.size
    largest = np.argsort(-sizes[1:], kind="stable")[:MOST_GROUPS] + 1
    groups = largest[np.argsort(firing.moments[largest - 1])]
    place = np.minimum(np.arange(len(sizes)), 1).astype(np.uint8)
    place[groups] = np.arange(len(groups)) + 2
    times = firing.moments[groups - 1]
    x = firing.record.activity(times, firing.traced[groups - 1])
    return Turns(firing.count, place[labels], times, x, firing.trace(int(largest[0])))
