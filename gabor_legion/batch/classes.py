"""Where a run's classes come from: each picture, all of them, a model, examples or marks."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gabor_legion import shared
from gabor_legion.batch.digests import checksum_of, digest, origin
from gabor_legion.batch.job import Numbering
from gabor_legion.batch.learning import find_in_all, learn_from_marks
from gabor_legion.batch.model_file import read_model
from gabor_legion.batch.names import plain_names, without_suffix
from gabor_legion.batch.record import MODEL_FILE
from gabor_legion.batch.request import Request
from gabor_legion.batch.run import Batch
from gabor_legion.batch.search import absolute, find_files
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.images import open_image
from gabor_legion.io.page import Page

if TYPE_CHECKING:
    from gabor_legion.io.marks import Marks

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
        known = self._base.names if self._base else []
        if not (self._request.shared or self._request.marks):
            return Numbering(self._given, known, is_correction=self._corrects(batch))
        marks = _attach_marks(self._request.marks, batch, known) if self._request.marks else None
        manifest, held = batch.manifest, batch.manifest.contents
        inputs, marked = manifest.fingerprints.of_all(batch.items), marks.digest if marks else ""
        learnt_from = origin(manifest.settings, inputs, marked)
        base = checksum_of(self._given) if self._given else ""
        planned = Numbering(
            b"not yet learnt",
            origin=f"{learnt_from} {base}".strip(),
            marks=marked,
            is_correction=self._corrects(batch),
        )
        # The same marks are not learnt again on top of the model that they have made.
        is_repeated = base == held.numbering and held.origin.startswith(learnt_from)
        is_held = (held.origin == planned.origin or is_repeated) and batch.folder.is_ours(
            MODEL_FILE
        )
        if is_held and (is_repeated or not batch.overwrite):
            encoded = (batch.folder.path / MODEL_FILE).read_bytes()
            return replace(planned, model=encoded, names=held.classes, origin=held.origin)
        batch.plan(planned)  # Whatever would be refused after the learning is refused before it.
        model = self._learn(batch, marks)
        return replace(planned, model=model.to_json(), names=model.names) if model else Numbering()

    def _learn(self, batch: Batch, marks: "Marks | None") -> ClassModel | None:
        if marks is None:
            return find_in_all(batch, self._config)
        return learn_from_marks(batch, self._config, marks.names, self._base)

    def _corrects(self, batch: Batch) -> bool:
        """Whether the marks or the model are plainly meant for the results in the folder."""
        request, held = self._request, batch.manifest.contents
        own_marks = (batch.folder.path / "marks").resolve()
        if (path := request.marks or request.model) and path.resolve().is_relative_to(own_marks):
            return True
        had_marks = held.settings.get(held.latest, {}).get("marks")
        return bool(request.marks and (had_marks or checksum_of(self._given) == held.numbering))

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


def _attach_marks(path: Path, batch: Batch, known: Sequence[str]) -> "Marks":
    """Read the marks, and give each of the batch's items its own."""
    from gabor_legion.io.marks import read_marks

    marks = read_marks(path, {item.name: item.page for item in batch.items}, known=known)
    batch.items = [replace(item, marks=marks.sources.get(item.name)) for item in batch.items]
    return marks
