"""Save a result that is in memory, as the command would have saved it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from gabor_legion.arrays.sources import Source
from gabor_legion.batch.inputs import Selection
from gabor_legion.batch.job import Failure, Item, Job, Numbering, Steps, Task
from gabor_legion.batch.outputs import write_outputs
from gabor_legion.batch.record import Findings
from gabor_legion.batch.request import DEFAULT_OUTPUTS, Request
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.run import Batch
from gabor_legion.batch.runner import Work
from gabor_legion.batch.segment import segment_job
from gabor_legion.batch.worker import Outcome, attempt
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.errors import GaborLegionError, UsageError
from gabor_legion.io.arrays import RawRaster
from gabor_legion.io.page import Page
from gabor_legion.result import Result


def save_result(
    result: Result,
    source: Source,
    out: Path | str,
    name: str,
    *,
    config: Config,
    model: ClassModel | None = None,
    save: Sequence[str] = DEFAULT_OUTPUTS,
    label_format: str = "tif",
    overwrite: bool = False,
) -> None:
    """Add the result to a folder's files, tables and report. One saved under its name is replaced.

    A `Page` as the source gives the files its pixel size and its place on the map.
    """
    parts = name.replace("\\", "/").split("/")
    if PureWindowsPath(name).anchor or {"", ".", ".."} & set(parts):
        raise UsageError(f"the name is {name!r}. Give one such as 'field1' or 'day1/field1'.")
    out, request = Path(out), Request(Selection(()), config, save=save, label_format=label_format)
    numbering = Numbering(model.to_json(), model.names) if model else Numbering()
    job = segment_job(request, out, {"model": numbering.key or None})

    def write(task: Task) -> Steps[Findings]:
        return write_outputs(task, source, result, model)

    with _OneResult(job, Item(name, _page(source, name)), out, overwrite) as batch:
        batch.process(write, numbering)
    if batch.failures:
        raise GaborLegionError(batch.failures[0].cause)


class _OneResult(Batch):
    """A batch with no input files and no workers."""

    def __init__(self, job: Job, item: Item, out: Path, overwrite: bool) -> None:
        super().__init__(job, Selection(()), out, Resources(), overwrite=overwrite)
        self._item = item

    def _find_inputs(self) -> tuple[list[Item], list[Failure]]:
        for name, earlier in self.manifest.results.items():
            is_own = (name, earlier.source) == (self._item.name, str(self._item.page.path))
            if name.casefold() == self._item.name.casefold() and not (is_own or self.overwrite):
                raise UsageError(
                    f"{self.folder.path} holds the result of {earlier.source} under the name"
                    f" {name}. Choose another name, or overwrite it."
                )
        return [self._item], []

    def _outcomes(
        self, work: Work, tasks: list[Task], stage: str
    ) -> Iterator[tuple[Task, Outcome]]:
        return ((task, attempt(work, task)) for task in tasks)


def _page(source: Source, name: str) -> Page:
    """Its path is no file's, since the result need not be what a run would make of any file."""
    path = Path(f"<array {name}>")
    if isinstance(source, Page):
        return replace(source, path=path, mask=None)
    return Page.of(path, RawRaster.packed((*source.shape, 1), np.dtype(np.uint8), 0))
