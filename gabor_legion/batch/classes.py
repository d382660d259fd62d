"""Where a run's classes come from: each picture, all of them together, a model, or examples."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from gabor_legion.batch.job import Task
from gabor_legion.batch.ledger import digest
from gabor_legion.batch.names import plain_names, without_suffix
from gabor_legion.batch.record import checksum
from gabor_legion.batch.run import Batch
from gabor_legion.batch.search import absolute, find_files
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.errors import InputError, UsageError
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.io.images import open_image
from gabor_legion.io.page import Page
from gabor_legion.models.textures import Textures
from gabor_legion.shared import fit_model, model_from_examples, survey

log = logging.getLogger(__name__)

MODEL_FILE = "model.json"
MAX_MODEL_BYTES = 2**26


@dataclass(frozen=True)
class Classes:
    """At most one of the last three is given. With none, each picture has its own classes."""

    config: Config
    shared: bool = False
    model_file: Path | None = None
    examples: Path | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.shared, self.model_file, self.examples))) > 1:
            raise UsageError("choose one of --shared, --model and --examples.")
        if self._has_model and self.config.links.method != "adaptive":
            raise UsageError(
                "--shared, --model and --examples need links.method adaptive, as in the default"
                " preset: the angle link has no texture models to share."
            )
        if self.model_file or self.examples:
            # A wrong model or example is a wrong call, found before any writing.
            self._warn_of_unused_settings(ClassModel.from_json(self._given))

    def description(self) -> str:
        if self.model_file:
            return "from a saved model"
        if self.examples:
            return "from examples"
        return "shared by all images" if self.shared else "found in each image by itself"

    def options(self) -> dict[str, Any]:
        """What of this changes the results."""
        return {
            "shared": self.shared or None,
            "model": self.model_file and checksum(self.model_file),
            "examples": self.examples and digest(self._given.decode()),
        }

    def reads(self) -> list[Path]:
        return [path for path in (self.model_file, self.examples) if path]

    def summaries(self, out: Path) -> list[str]:
        """The model is saved with the results, unless it is read from there."""
        there = self.model_file and self.model_file.resolve() == (out / MODEL_FILE).resolve()
        return [MODEL_FILE] if self._has_model and not there else []

    def model(self, batch: Batch) -> ClassModel | None:
        """The model for this run, saved in its folder."""
        if not self._has_model:
            return None
        # The batch has removed a model that was fitted to other inputs or settings.
        if self.shared and batch.folder.is_ours(MODEL_FILE):
            encoded = (batch.folder.path / MODEL_FILE).read_bytes()
        elif not self.shared:
            encoded = self._given
        elif model := self._fit(batch):
            encoded = model.to_json()
        else:
            return None
        if self.summaries(batch.folder.path):
            with batch.publish(MODEL_FILE) as draft:
                draft.write_bytes(encoded)
        # Always as it was saved, so that a resumed run uses the very same numbers.
        return ClassModel.from_json(encoded)

    @property
    def _has_model(self) -> bool:
        return bool(self.shared or self.model_file or self.examples)

    @cached_property
    def _given(self) -> bytes:
        """The model as a file. A saved one is kept as it is, since saving rounds its numbers."""
        try:
            if self.model_file is None:
                return model_from_examples(self._patches(), self.config).to_json()
            if self.model_file.stat().st_size > MAX_MODEL_BYTES:
                raise UsageError(
                    f"it is above the limit of {MAX_MODEL_BYTES >> 20} MB for a model."
                )
            encoded = self.model_file.read_bytes()
            ClassModel.from_json(encoded)  # Here its faults get the name of its file.
            return encoded
        except (InputError, UsageError) as error:
            raise UsageError(f"{self.model_file or self.examples}: {error}") from error

    def _warn_of_unused_settings(self, model: ClassModel) -> None:
        origin = self.model_file or self.examples
        if self.config.links.classes not in (None, len(model.names)):
            log.warning("--classes is not used: %s has %d classes.", origin, len(model.names))
        for section in "bank", "textons":
            asked, usual, used = (getattr(each, section) for each in (self.config, Config(), model))
            if asked not in (usual, used):
                log.warning("The %s settings are not used: %s has its own.", section, origin)

    def _patches(self) -> dict[str, list[Page]]:
        """The examples of each class, named by their sub-folder or else by their file."""
        assert self.examples is not None
        patches: dict[str, list[Page]] = defaultdict(list)
        files = find_files([self.examples])
        for file, name in plain_names(files, [absolute(self.examples)]).items():
            folder, slash, _ = name.partition("/")
            patches[folder if slash else without_suffix(name)] += open_image(file)
        if not patches:
            raise UsageError("no image found. Give each texture a patch, such as pearlite.png.")
        return dict(sorted(patches.items()))

    def _fit(self, batch: Batch) -> ClassModel | None:
        """None if no picture could be read."""
        gauges = batch.each(partial(_gauge, self.config), "Levels")
        if not gauges:
            return None
        gauge = Normalisation.common(gauges)
        surveys = batch.each(partial(_survey, self.config, gauge), "Textures")
        if not surveys:
            return None
        model = fit_model(surveys, self.config, gauge)
        log.info("Found %d classes in %d images.", len(model.names), len(surveys))
        return model


def _gauge(config: Config, task: Task) -> Normalisation:
    return Normalisation.of(task.source(), config.textons.scale)


def _survey(config: Config, gauge: Normalisation, task: Task) -> Textures:
    return survey(task.source(), config, gauge, map=task.map)
