"""A job from start to end: plan it, check that it harms nothing, do it, and keep its record."""

import errno
import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, TextIO

import msgspec

from gabor_legion.batch.folder import OutputFolder
from gabor_legion.batch.inputs import Selection, find_pages
from gabor_legion.batch.job import Item, Job, Output, Task
from gabor_legion.batch.ledger import Ledger
from gabor_legion.batch.record import checksum, prefixed
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.runner import Outcome, Runner
from gabor_legion.batch.search import absolute
from gabor_legion.config import dump_config
from gabor_legion.errors import GaborLegionError

log = logging.getLogger(__name__)


class Batch:
    """A run of a job. Entering `with` plans it, and raises `UsageError` before any writing."""

    def __init__(
        self, job: Job, selection: Selection, out: Path, resources: Resources, *, overwrite: bool
    ) -> None:
        self._job, self._selection, self._out, self._overwrite = job, selection, out, overwrite
        self._options = {**job.options, **selection.settings()}
        self._config_name = prefixed(job.command, "config.yaml")
        self._runner = Runner(resources, job.bytes_per_pixel)
        self._started, self._made, self._kept = time.perf_counter(), 0, 0
        self.folder = OutputFolder(absolute(out), job.command)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self._stopping_if_full())
            stack.enter_context(self.folder)
            stack.enter_context(self._runner)
            self._plan()
            self._begin()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)
        if error[0] is None:
            counts = f"{self._made} done, {self._kept} kept, {len(self.failures)} failed"
            seconds = time.perf_counter() - self._started
            level = logging.ERROR if self.failures else logging.INFO
            log.log(level, "%s in %.1f s. Results are in %s", counts, seconds, self._out)

    def each(self, work: Callable[[Task], Any], title: str) -> list[Any]:
        """What `work` gives for each picture, in order of name. One that fails is left out."""
        tasks = [self._task(number, item, {}) for number, item in enumerate(self._healthy())]
        values = {}
        for outcome in self._runner.each(work, tasks, title):
            if outcome.error is None:
                values[outcome.task.name] = outcome.value
            else:
                self._fail(outcome)
        return [values[name] for name in sorted(values)]

    def process(self, work: Callable[[Task], object]) -> None:
        """Make the outputs that are missing. `work` writes a task's, and must be picklable."""
        tasks = [
            self._task(number, item, self._missing[item.name])
            for number, item in enumerate(self._healthy())
            if self._missing[item.name]
        ]
        for outcome in self._runner.each(work, tasks):
            if outcome.error is not None:
                self._fail(outcome)
                continue
            try:
                self.ledger.done(outcome.task, outcome.seconds)
            except OSError as error:
                self._fail(Outcome(outcome.task, error=error))
            else:
                self._made += 1
                log.debug("%s: %.2f s", outcome.task.name, outcome.seconds)

    @contextmanager
    def publish(self, name: str) -> Iterator[Path]:
        """A path to write one of the job's summaries to."""
        draft = self.folder.drafts / name
        yield draft
        crc = checksum(draft)
        if self.folder.record.summaries.get(name) != crc or not self.folder.is_ours(name):
            self.folder.commit("summaries", name, crc, {name: draft})

    @contextmanager
    def publish_text(self, name: str) -> Iterator[TextIO]:
        """The same, as a stream."""
        with self.publish(name) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
            yield stream

    def _plan(self) -> None:
        job, folder = self._job, self.folder
        settings = {**msgspec.to_builtins(job.config), **self._options}
        self.ledger = ledger = Ledger(folder, settings, self._overwrite)
        self._items, self.failures = find_pages(
            self._selection, skip=job.reads, earlier=ledger.earlier_names
        )
        if job.joint:
            ledger.join(self._items)
        ledger.refuse_other_settings(item.name for item in self._items)
        self._missing = {item.name: ledger.missing(item, job.outputs) for item in self._items}
        targets = [
            path
            for name, outputs in self._missing.items()
            for output in outputs.values()
            for path in output.paths(name)
        ]
        pages = [page for item in self._items for page in (item.page, item.page.mask) if page]
        sources = list(dict.fromkeys(page.path for page in pages))
        self._reads = {absolute(path) for path in job.reads}
        ours = {folder.path / name for name in folder.record.summaries if folder.is_ours(name)}
        protected = [*sources, *(each.source for each in self.failures), *self._reads - ours]
        targets += [*job.summaries, self._config_name]
        folder.check(targets, protected, overwrite=self._overwrite)
        self._runner.connect(sources, folder.path)

    def _begin(self) -> None:
        self.ledger.begin(self._items, self.failures, spare=self._reads)
        for item in self._items:
            if not self._missing[item.name]:
                self.ledger.kept(item)
                self._kept += 1
        chosen = {key: value for key, value in self._options.items() if value is not None}
        with self.publish_text(self._config_name) as stream:
            stream.write(f"# This run's settings, for -c. Other options: {json.dumps(chosen)}\n")
            stream.write(dump_config(self._job.config))

    def _healthy(self) -> list[Item]:
        failed = {failure.name for failure in self.failures}
        return [item for item in self._items if item.name not in failed]

    def _task(self, number: int, item: Item, wanted: Mapping[str, Output]) -> Task:
        return Task(item, wanted, str(self.folder.drafts / str(number)))

    def _fail(self, outcome: Outcome) -> None:
        if outcome.error and self.folder.ran_out_of_space(outcome.error):
            raise OSError(errno.ENOSPC, "no space left") from outcome.error
        self.failures.append(outcome.failure())
        self.ledger.failed(self.failures[-1], outcome.task.item.number)

    @contextmanager
    def _stopping_if_full(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.folder.ran_out_of_space(error):
                raise
            raise GaborLegionError(
                f"no space left on the disk of {self._out}, after {self._made} done."
                " Make room; the same command then finishes the rest."
            ) from error
