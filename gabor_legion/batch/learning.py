"""Learn one model from a batch's pictures, which the workers read."""

import logging
from collections.abc import Sequence
from functools import partial

from gabor_legion import shared
from gabor_legion.batch.job import Item, Task
from gabor_legion.batch.run import Batch
from gabor_legion.classes.folder import Survey
from gabor_legion.classes.marks.sample import Sample
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.errors import UsageError
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.io.page import count_of

log = logging.getLogger(__name__)


def find_in_all(batch: Batch, config: Config) -> ClassModel | None:
    """The classes that the pictures have among them. None if no picture could be read."""
    common = _common_normalisation(batch, batch.items, config)
    if common is None:
        return None
    # A picture that cannot be read must not change the size of the others' samples.
    count = len(batch.healthy(batch.items))
    surveys = batch.each(partial(_survey, config, common, count), batch.items, "Classes")
    if not surveys:
        return None
    model = shared.fit_model(list(surveys.values()), config, common)
    log.info("Found %d classes in %s.", len(model.names), count_of(len(surveys), "image"))
    return model


def learn_from_marks(
    batch: Batch, config: Config, names: list[str], base: ClassModel | None
) -> ClassModel:
    """From the marked pictures and some others, so that memory does not grow with their number."""
    items = batch.items
    marked = {index for index, item in enumerate(items) if item.marks}
    chosen = [items[index] for index in shared.sampled_images(len(items), marked)]
    common = base.normalisation if base else _common_normalisation(batch, chosen, config)
    _refuse_lost_marks(batch)
    assert common is not None
    samples = batch.each(partial(_sample, config, common, base, len(items)), chosen, "Samples")
    _refuse_lost_marks(batch)
    model = shared.model_from_marks(list(samples.values()), names, config, common, base=base)
    images = count_of(len(marked), "image")
    log.info("Learnt %d classes from the marks on %s.", len(model.names), images)
    return model


def _refuse_lost_marks(batch: Batch) -> None:
    marked = {item.name for item in batch.items if item.marks}
    for failure in batch.failures:
        if failure.name in marked:
            raise UsageError(f"{failure.cause} It has marks, so the classes cannot be learnt.")


def _common_normalisation(
    batch: Batch, items: Sequence[Item], config: Config
) -> Normalisation | None:
    """None if no picture could be read. A refusal names two files that do not go together."""
    levels = batch.each(partial(_normalisation, config), items, "Levels")
    try:
        return Normalisation.common(list(levels.values())) if levels else None
    except UsageError:
        first, *others = (item for item in items if item.name in levels)
        for other in others:
            try:
                Normalisation.common([levels[first.name], levels[other.name]])
            except UsageError as error:
                raise UsageError(f"{first.page.path} and {other.page.path}: {error}") from error
        raise


def _normalisation(config: Config, task: Task) -> Normalisation:
    return Normalisation.of(task.source(), config.textons.scale)


def _survey(config: Config, common: Normalisation, images: int, task: Task) -> Survey:
    return shared.survey(task.source(), config, common, images=images, map=task.map)


def _sample(
    config: Config, common: Normalisation, base: ClassModel | None, images: int, task: Task
) -> Sample:
    marks = task.item.marks
    return shared.sample_image(
        task.source(), config, common, marks, images=images, base=base, map=task.map
    )
