"""A job from start to end: plan it, check that it harms nothing, do it, and keep its record."""

import errno
import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec

from gabor_legion.batch.folder import OutputFolder, matches
from gabor_legion.batch.inputs import Selection, find_pages
from gabor_legion.batch.job import Failure, Item, Job, Numbering, Output, Task
from gabor_legion.batch.manifest import Manifest
from gabor_legion.batch.names import listed
from gabor_legion.batch.progress import Progress, counted, progress_bar
from gabor_legion.batch.record import MODEL_FILE, Contents, prefixed
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.results import Run
from gabor_legion.batch.runner import Runner, Work, failure_of
from gabor_legion.batch.search import absolute
from gabor_legion.batch.sources import earlier_names
from gabor_legion.batch.worker import Outcome, write_drafts
from gabor_legion.config import dump_config
from gabor_legion.errors import GaborLegionError

log = logging.getLogger(__name__)

_OWN_CLASSES = Numbering()


class Batch:
    """A run of a job. Entering `with` finds the inputs, and only `process` changes the folder."""

    def __init__(
        self,
        job: Job,
        selection: Selection,
        out: Path,
        resources: Resources,
        *,
        overwrite: bool,
        progress: Progress | None = None,
    ) -> None:
        self._job, self._selection, self._out = job, selection, out
        self.overwrite, self._progress = overwrite, progress
        self._options = {**job.options, **selection.settings()}
        self._config_name = prefixed(job.command, "config.yaml")
        self._runner = Runner(resources, job.bytes_per_pixel, job.block_bytes)
        self._started, self._made, self._kept = time.perf_counter(), 0, 0
        self.folder = OutputFolder(absolute(out), job.command)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self._stopping_if_full())
            stack.enter_context(self.folder)
            stack.enter_context(self._runner)
            settings = {**msgspec.to_builtins(self._job.config), **self._options}
            self.manifest = Manifest(self.folder, settings, self._job.method, self.overwrite)
            self.items, self.failures = self._find_inputs()
            self._summaries = {
                name: summary
                for name, summary in self._job.summaries.items()
                if summary.wanted or self.folder.is_ours(name)
            }
            self._runner.connect(self._sources(), self.folder.path)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)
        if error[0] is None:
            counts = f"{self._made} done, {self._kept} kept, {len(self.failures)} failed"
            seconds = time.perf_counter() - self._started
            level = logging.ERROR if self.failures else logging.INFO
            log.log(level, "%s in %.1f s. Results are in %s", counts, seconds, self._out)

    def healthy(self, items: Sequence[Item]) -> list[Item]:
        """Those that have not failed so far."""
        failed = {failure.name for failure in self.failures}
        return [item for item in items if item.name not in failed]

    def each(self, work: Work, items: Sequence[Item], stage: str) -> dict[str, Any]:
        """What `work` gives for each picture, in order of name. One that fails is left out."""
        tasks = [self._task(number, item, {}) for number, item in enumerate(self.healthy(items))]
        values = {}
        for task, outcome in self._outcomes(work, tasks, stage):
            if outcome.error is None:
                values[task.name] = outcome.value
            else:
                self._fail(task.item, outcome.error)
        return dict(sorted(values.items()))

    def plan(self, numbering: Numbering) -> dict[str, Mapping[str, Output]]:
        """The outputs that each picture lacks. Raises `UsageError` if making them would do harm."""
        manifest, folder = self.manifest, self.folder
        manifest.use(numbering)
        manifest.refuse_conflicts(self.items)
        outputs = dict(self._job.outputs)
        for summary in self._summaries.values():
            outputs |= summary.needs
        if self._summaries:
            manifest.refuse_lost_rows(self.items)
        missing = {
            item.name: lacking
            for item in self.items
            if (lacking := manifest.missing(item, outputs))
        }
        targets = [
            path
            for name, lacking in missing.items()
            for output in lacking.values()
            for path in output.paths(name)
        ]
        targets += [*self._summaries, self._config_name, *[MODEL_FILE] * self._saves_model()]
        ours = {folder.path / name for name in manifest.contents.summaries if folder.is_ours(name)}
        reads = {absolute(path) for path in self._job.reads} - ours
        protected = [*self._sources(), *(each.source for each in self.failures), *reads]
        folder.check(targets, protected, overwrite=self.overwrite)
        return missing

    def process(self, work: Work, numbering: Numbering = _OWN_CLASSES) -> None:
        """Make the outputs that are missing, then the summaries.

        `work` must be picklable. It writes a task's files, and gives its `Findings` or None.
        """
        missing = self._without_earlier_results(self.plan(numbering))
        self._begin(missing)
        items = self.healthy([item for item in self.items if item.name in missing])
        tasks = [self._task(number, item, missing[item.name]) for number, item in enumerate(items)]
        for task, outcome in self._outcomes(partial(write_drafts, work), tasks, "Images"):
            self._take_in(task.item, outcome)
            log.debug("[%d/%d] %s: %.2f s", self._made, len(tasks), task.name, outcome.seconds)
        self._end()

    def _find_inputs(self) -> tuple[list[Item], list[Failure]]:
        skip = [*self._job.reads, self.folder.path / "marks"]
        known = self.manifest.contents.inputs, self.manifest.results, self.manifest.fingerprints
        earlier = partial(earlier_names, *known)
        return find_pages(self._selection, skip=skip, earlier=earlier, map=self._runner.map_files)

    def _without_earlier_results(
        self, missing: dict[str, Mapping[str, Output]]
    ) -> dict[str, Mapping[str, Output]]:
        """More outputs for a result of an earlier release would not agree with those it has."""
        earlier = [item.name for item in self.items if self.manifest.is_of_earlier_method(item)]
        lacking = {
            output.folder.rpartition("/")[2]
            for name in earlier
            for output in missing.pop(name, {}).values()
            if not output.optional
        }
        if earlier:
            log.warning(
                "The results of an earlier release are kept for %s%s. The method has changed"
                " since; --overwrite makes them anew.",
                listed(earlier),
                f", without {', '.join(sorted(lacking))}" if lacking else "",
            )
        return missing

    def _begin(self, missing: Mapping[str, object]) -> None:
        contents = self.manifest.begin(self.items, missing, self._job.request)
        if not self.manifest.is_staged:
            self._stage_settings(contents)
        self.folder.switch(contents)
        self.manifest.failed_early(self.failures, self.items)
        self._kept = sum(item.name not in missing for item in self.healthy(self.items))

    def _take_in(self, item: Item, outcome: Outcome) -> None:
        error = outcome.error
        if error is None:
            try:
                self.manifest.done(item, outcome.value, outcome.seconds)
                self._made += 1
                return
            except OSError as unwritten:
                error = unwritten
        self.manifest.failed(self._fail(item, error), item.number)

    def _end(self) -> None:
        if blocking := self.manifest.in_the_way(self.failures):
            raise GaborLegionError(
                f"{blocking[0]} failed, so {self._out} keeps its earlier results. Mend that input"
                " and run again, which goes on from here; or leave it out and add --overwrite."
            )
        contents = self.manifest.end(self.items)
        if removed := [name for name in self.manifest.results if name not in contents.inputs]:
            log.warning("The earlier results of %s are removed.", listed(removed))
        self._stage_settings(contents)
        self.run = Run(self.folder.record, contents)
        """The folder as this run leaves it."""
        for name, summary in self._summaries.items():
            with self.folder.stage_text(contents, name) as stream:
                summary.write(stream, self.run)
        self.folder.switch(contents)

    def _stage_settings(self, contents: Contents) -> None:
        chosen = {key: value for key, value in self._options.items() if value is not None}
        note = f"# This run's settings, for -c. Other options: {json.dumps(chosen)}\n"
        text = note + dump_config(self._job.config)
        self.folder.stage(contents, self._config_name, text.encode())
        if self._saves_model():
            self.folder.stage(contents, MODEL_FILE, self.manifest.numbering.model)
        else:
            contents.summaries.pop(MODEL_FILE, None)

    def _saves_model(self) -> bool:
        """A model that the user has put into the folder remains the user's file."""
        key = self.manifest.numbering.key
        is_there = matches(self.folder.path / MODEL_FILE, key)
        return bool(key) and (
            not is_there or self.manifest.contents.summaries.get(MODEL_FILE) == key
        )

    def _sources(self) -> list[Path]:
        pages = [page for item in self.items for page in (item.page, item.page.mask) if page]
        return list(dict.fromkeys(page.path for page in pages))

    def _task(self, number: int, item: Item, wanted: Mapping[str, Output]) -> Task:
        return Task(item, wanted, f"{self.folder.drafts}/{number}")

    def _outcomes(
        self, work: Work, tasks: list[Task], stage: str
    ) -> Iterator[tuple[Task, Outcome]]:
        ended = self._runner.each(work, tasks, alone=len(self.items) == 1)
        if self._progress:
            return counted(ended, len(tasks), stage, self._progress)
        return progress_bar(ended, len(tasks), stage, "image")

    def _fail(self, item: Item, error: Exception) -> Failure:
        if self.folder.ran_out_of_space(error):
            raise OSError(errno.ENOSPC, "no space left") from error
        self.failures.append(failure_of(item, error))
        return self.failures[-1]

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
