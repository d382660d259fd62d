"""An image whose features are kept, so that it follows new marks in a moment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

import numpy as np

from gabor_legion.arrays.sources import Source, Window
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.arrays.windows import grow, overlap, within
from gabor_legion.classes.marks.predict import predict_block
from gabor_legion.classes.marks.sample import Sample
from gabor_legion.classes.model import ClassModel, overrule
from gabor_legion.classes.predict import (
    apply_marks,
    least_area,
    may_be_novel,
    predict,
    predict_found,
)
from gabor_legion.classes.small_regions import remove_small_regions
from gabor_legion.config import Config
from gabor_legion.features.context import Context, ContextBlock
from gabor_legion.features.image import image_features
from gabor_legion.features.normalisation import Normalisation

_KEPT_BLOCKS = 6
"""Each takes 70 to 170 MB."""
_MARGIN = 32
"""Pixels. A window is labelled with this much around it, so that no cut region looks small."""


class FeatureCache:
    """The same answers as `sample_image` and `segment_source` give, for a window at a time."""

    def __init__(
        self, source: Source, config: Config, common: Normalisation, base: ClassModel | None = None
    ) -> None:
        self._base = base
        config = base.adjust(config) if base else config
        self._features = features = image_features(source, config, common, keep=False)
        kept = lru_cache(_KEPT_BLOCKS)(lambda index: features.context[index].features())
        self._blocks = [
            _CachedBlock(
                source, features.normalisation, config, block.cells, fetch=partial(kept, k)
            )
            for k, block in enumerate(features.context)
        ]

    @one_blas_thread()
    def sample(self, marks: Source | None, *, images: int) -> Sample:
        sample = Sample.of(self._blocks, marks, images)
        return sample if self._found is None else sample.with_found(self._found)

    @one_blas_thread()
    def predict(self, model: ClassModel, window: Window, marks: Source | None = None) -> np.ndarray:
        """The class of each pixel of the window, by a model that marks have taught or corrected."""
        features, unknown = self._features, len(model.names) + 1
        if not model.taught:
            return predict(features, model, marks).classes[window]
        around, inside = grow(window, _MARGIN, features.source.shape)
        classes = np.zeros([axis.stop - axis.start for axis in around], np.min_scalar_type(unknown))
        numbers = np.r_[0, model.taught.numbers, unknown].astype(classes.dtype)
        novel = may_be_novel(features, model)
        for block in self._blocks:
            shared = overlap(block.pixels(block.cells), around)
            if shared and (part := predict_block(model.taught, novel, block)):
                classes[within(shared, around)] = numbers[part.classes[within(shared, part.window)]]
        if model.numbers:
            found = self._found_by(model)[around].astype(classes.dtype)
            overrule(found, classes, model.corrected)
            classes = found
        remove_small_regions(classes, least_area(features, True), features.config.legion.neighbours)
        if marks:
            apply_marks(classes, marks.read(around)[0])
        return classes[inside]

    def _found_by(self, model: ClassModel) -> np.ndarray:
        """The base's classes in the model's numbering, in which some may be merged or added."""
        if self._base is None or self._found is None:
            return predict_found(self._features, model, map).classes
        new = np.full(len(self._base.names) + 2, len(model.names) + 1, np.uint16)
        new[[0, *self._base.numbers]] = [0, *model.numbers]
        return new[self._found]

    @cached_property
    def _found(self) -> np.ndarray | None:
        if not (self._base and self._base.numbers):
            return None
        return predict_found(self._features, self._base, map).classes


@dataclass(frozen=True)
class _CachedBlock(ContextBlock):
    fetch: Callable[[], Context | None] = field(kw_only=True)

    def features(self) -> Context | None:
        return self.fetch()
