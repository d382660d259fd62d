"""Where a run's classes come from: each picture, all of them, a model, examples or marks."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gabor_legion import shared
from gabor_legion.batch.digests import checksum_of, digest, origin
from gabor_legion.batch.job import Numbering, Task
from gabor_legion.batch.model_file import read_model
from gabor_legion.batch.names import plain_names, without_suffix
from gabor_legion.batch.record import MODEL_FILE
from gabor_legion.batch.request import Request
from gabor_legion.batch.run import Batch
from gabor_legion.batch.search import absolute, find_files
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.errors import InputError, UsageError
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.io.images import open_image
from gabor_legion.io.page import Page

log = logging.getLogger(__name__)


class Classes:
    """Reads a model or examples at once, so that a wrong one is found before any writing."""

    def __init__(self, request: Request) -> None:
        self._request, self._config = request, request.config
        self._given = b""
        """The model as a file. A saved one is kept as it is, since saving rounds its numbers."""
        self._base: ClassModel | None = None
        if request.model:
            self._given, self._base = read_model(request.model)
        elif request.examples:
            self._given = _model_of_examples(request.examples, request.config).to_json()
            self._base = ClassModel.from_json(self._given)
        if self._base:
            self._warn_of_unused_settings(self._base)

    def options(self) -> dict[str, Any]:
        """What of this changes the results, beside the marks and the inputs themselves."""
        request = self._request
        return {
            "shared": request.shared or None,
            "model": request.model and checksum_of(self._given),
            "examples": request.examples and digest(self._given.decode()),
            "marks": bool(request.marks) or None,
        }

    def numbering(self, batch: Batch) -> Numbering:
        """The run's classes. A model is learnt only if the folder does not hold it already."""
        if not self._request.shared:
            return Numbering(self._given, self._base.names if self._base else ())
        learnt_from = origin(
            batch.manifest.settings, batch.manifest.fingerprints.of_all(batch.items)
        )
        held = batch.manifest.contents
        if held.origin == learnt_from and batch.folder.is_ours(MODEL_FILE) and not batch.overwrite:
            encoded = (batch.folder.path / MODEL_FILE).read_bytes()
            return Numbering(encoded, held.classes, learnt_from)
        # Whatever would be refused after the learning is refused before it.
        batch.plan(Numbering(b"not yet learnt"))
        model = self._find_in_all(batch)
        return Numbering(model.to_json(), model.names, learnt_from) if model else Numbering()

    def _find_in_all(self, batch: Batch) -> ClassModel | None:
        """None if no picture could be read."""
        config = self._config
        levels = batch.each(partial(_normalisation, config), batch.items, "Levels")
        if not levels:
            return None
        paths = {item.name: item.page.path for item in batch.items}
        common = _common([(paths[name], own) for name, own in levels.items()])
        surveys = batch.each(partial(_survey, config, common), batch.items, "Textures")
        if not surveys:
            return None
        model = shared.fit_model(list(surveys.values()), config, common)
        log.info("Found %d classes in %d images.", len(model.names), len(surveys))
        return model

    def _warn_of_unused_settings(self, model: ClassModel) -> None:
        config, source = self._config, self._request.model or self._request.examples
        if config.links.classes not in (None, len(model.names)):
            log.warning("--classes is not used: %s has %d classes.", source, len(model.names))
        for section in "bank", "textons":
            asked, usual, used = (getattr(each, section) for each in (config, Config(), model))
            if asked not in (usual, used):
                log.warning("The %s settings are not used: %s has its own.", section, source)


def _model_of_examples(folder: Path, config: Config) -> ClassModel:
    """The patches are named by their sub-folder or else by their file."""
    patches: dict[str, list[Page]] = defaultdict(list)
    try:
        for file, name in plain_names(find_files([folder]), [absolute(folder)]).items():
            sub_folder, slash, _ = name.partition("/")
            patches[sub_folder if slash else without_suffix(name)] += open_image(file)
        if not patches:
            raise UsageError("no image found. Give each texture a patch, such as pearlite.png.")
        return shared.model_from_examples(dict(sorted(patches.items())), config)
    except (InputError, UsageError) as error:
        raise UsageError(f"{folder}: {error}") from error


def _common(levels: Sequence[tuple[Path, Normalisation]]) -> Normalisation:
    """A refusal names two files that do not go together."""
    try:
        return Normalisation.common([own for _, own in levels])
    except UsageError:
        (first, usual), *others = levels
        for path, own in others:
            try:
                Normalisation.common([usual, own])
            except UsageError as error:
                raise UsageError(f"{first} and {path}: {error}") from error
        raise


def _normalisation(config: Config, task: Task) -> Normalisation:
    return Normalisation.of(task.source(), config.textons.scale)


def _survey(config: Config, common: Normalisation, task: Task) -> Any:
    return shared.survey(task.source(), config, common, map=task.map)
