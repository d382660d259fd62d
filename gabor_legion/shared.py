"""Classes that many images share: found in all of them together, or taught by marks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gabor_legion.arrays.sources import ArraySource, Map, Source
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.classes.folder import Survey, merge_surveys
from gabor_legion.classes.marks.corrections import known_rows
from gabor_legion.classes.marks.fit import fit_marks
from gabor_legion.classes.marks.sample import MOST_IMAGES, Sample
from gabor_legion.classes.marks.spots import typical_spots as typical_spots
from gabor_legion.classes.model import ClassModel, check_names, require_classes
from gabor_legion.classes.patches import fullest
from gabor_legion.classes.predict import predict_found
from gabor_legion.config import Config
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.errors import UsageError
from gabor_legion.features.image import image_features
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.features.subsample import scattered


@one_blas_thread()
def survey(
    source: Source, config: Config, common: Normalisation, *, images: int = 1, map: Map = map
) -> Survey:
    """What one of so many `images` shows of their classes, with no labels."""
    require_classes(config)
    return Survey.of(image_features(source, config, common, keep=_fits(source)), images, map)


@one_blas_thread()
def fit_model(surveys: Sequence[Survey], config: Config, common: Normalisation) -> ClassModel:
    """Merge the images' classes, whatever their order. The commonest class comes first."""
    return merge_surveys(surveys, config, common)


def sampled_images(count: int, marked: set[int]) -> list[int]:
    """Which of so many images to take a sample of: the `marked` ones, and some of the others."""
    return sorted({*marked, *scattered(count)[:MOST_IMAGES]})


@one_blas_thread()
def sample_image(
    source: Source,
    config: Config,
    common: Normalisation,
    marks: Source | None,
    *,
    images: int,
    base: ClassModel | None = None,
    map: Map = map,
) -> Sample:
    """What one of so many `images` gives to learn from, with the `base` model that is corrected."""
    require_classes(config)
    config = base.adjust(config) if base else config
    features = image_features(source, config, common, keep=_fits(source))
    sample = Sample.of(features.context, marks, images, map)
    if base and base.numbers:
        return sample.with_found(predict_found(features, base, map).classes)
    return sample


@one_blas_thread()
def model_from_marks(
    samples: Sequence[Sample],
    names: Sequence[str],
    config: Config,
    common: Normalisation,
    *,
    base: ClassModel | None = None,
) -> ClassModel:
    """Class k of the marks is `names[k - 1]`. The names of a `base` model come first."""
    marked = np.unique(np.concatenate([each.marked.classes for each in samples])).tolist()
    if len({names[k - 1] for k in marked}) < (1 if base else 2):
        found = f"only {names[marked[0] - 1]!r} is" if marked else "nothing is"
        raise UsageError(f"{found} marked where there is data. Mark at least two classes.")
    return _teach(samples, names, config, common, base)


@one_blas_thread()
def model_from_examples(examples: Mapping[str, Sequence[Source]], config: Config) -> ClassModel:
    """Examples are marks that cover a patch. Each name's patches make a class."""
    if not 0 < len(examples) <= MOST_CLASSES:
        raise UsageError(
            f"there are examples of {len(examples)} classes. Give 1 to {MOST_CLASSES}."
        )
    patches = [(k, patch) for k, each in enumerate(examples.values(), 1) for patch in each]
    own = [Normalisation.of(patch, config.textons.scale) for _, patch in patches]
    # Patches of different classes must not be made to look alike.
    common = Normalisation.common(own, matched=False)
    samples = []
    for k, patch in patches:
        marks = ArraySource(np.broadcast_to(np.uint16(k), (*patch.shape, 1)))
        samples.append(sample_image(patch, config, common, marks, images=len(patches)))
    return _teach(samples, list(examples), config, common, None)


def _teach(
    samples: Sequence[Sample],
    names: Sequence[str],
    config: Config,
    common: Normalisation,
    base: ClassModel | None,
) -> ClassModel:
    check_names(names)
    model = base or ClassModel([], common, config.bank, config.textons)
    taught = fit_marks(samples, known_rows(samples, base) if base else None)
    if base:  # A few new strokes say little of how wide the classes are.
        taught = replace(taught, smoothing=min(taught.smoothing, base.smoothing))
    marked = {k for each in samples for k in np.unique(each.marked.classes).tolist()}
    return replace(
        model,
        names=list(names),
        by="marks",
        taught=taught,
        corrected=sorted({*model.corrected, *marked}) if model.numbers else [],
        patches=fullest([*model.patches, *(patch for each in samples for patch in each.patches)]),
    ).renamed(names)


def _fits(source: Source) -> bool:
    """Whether the features may be kept: only those of an image that is itself in memory."""
    return isinstance(source, ArraySource) and source.shape[0] * source.shape[1] <= 4096**2
