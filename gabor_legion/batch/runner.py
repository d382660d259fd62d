"""Run tasks on an executor: small pictures side by side, large ones tile by tile."""

import logging
import math
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, Self, TypeVar

from gabor_legion.batch.executor import ClusterError, Executor
from gabor_legion.batch.job import Failure, Item, Task
from gabor_legion.batch.progress import progress_bar
from gabor_legion.batch.resources import Fit, Resources
from gabor_legion.batch.worker import Outcome, attempt, attempt_all, unpack, with_warnings
from gabor_legion.errors import GaborLegionError, InputError
from gabor_legion.io.page import Page

log = logging.getLogger(__name__)
Value = TypeVar("Value")
Work = Callable[[Task], Any]

_CHECK_SECONDS = 2.0
_THREADED_PIXELS = 1000**2
"""A picture above this size is worth sharing among cores that have no picture of their own."""
_CHUNK_PIXELS, _CHUNK_TASKS = 512**2, 32
"""Tiny pictures go to a worker in chunks of at most so much, since each trip has its cost."""
_CHUNKS_PER_WORKER = 8
"""With at least so many, the workers finish together."""
_MANY_FILES, _MOST_READERS = 400, 4
"""The headers of so many files are worth sharing out. A map's may take much memory to read."""


class Runner:
    """Starts its workers when the first task needs them, and stops them on leaving `with`."""

    def __init__(
        self,
        resources: Resources,
        bytes_per_pixel: Callable[[Page], float | None] = lambda page: None,
        block_bytes: float = 0,
    ) -> None:
        self._resources, self._bytes_per_pixel = resources, bytes_per_pixel
        self._block_bytes = block_bytes
        self._executor: Executor | None = None
        self._warned: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        if self._executor is not None:
            self._executor.close()

    def connect(self, inputs: Sequence[Path], out: Path) -> None:
        """If the run has a cluster, make sure that its workers share these files."""
        if self._resources.scheduler:
            from gabor_legion.batch.cluster import Cluster

            self._executor = Cluster(self._resources.scheduler, inputs, out)

    def map_files(self, function: Callable[[Any], Value], files: Iterable[Any]) -> Iterator[Value]:
        """Like the built-in `map`, for a quick look at each of what may be very many files."""
        files = list(files)
        if len(files) < _MANY_FILES or self._resources.scheduler:
            return map(function, files)
        readers = self._resources.workers([Fit(None, 0)] * _MOST_READERS)
        self._start_workers(readers)
        size = len(files) // (_CHUNKS_PER_WORKER * readers) + 1
        chunks = (files[start : start + size] for start in range(0, len(files), size))
        return chain.from_iterable(self._in_order(partial(_on_each, function), chunks))

    def each(
        self, work: Work, tasks: Sequence[Task], *, alone: bool = False
    ) -> Iterator[tuple[Task, Outcome]]:
        """Every task with its outcome, in the order in which they end.

        A small picture that is `alone` in its batch is done in this process. A crash can then harm
        no other, and starting a worker would add up to a tenth to the time.
        """
        fits, small, large = [], [], []
        for task in tasks:
            try:
                fit = self._resources.fit(
                    task.page, self._bytes_per_pixel(task.page), self._block_bytes
                )
            except InputError as error:
                yield task, Outcome(error=error)
                continue
            fits.append(fit)
            if fit.tile_size is None:
                small.append(task)
            else:
                large.append(replace(task, tile_size=fit.tile_size, threads=self._resources.cores))
        if not fits:
            return
        if alone and small and not self._executor and _pixels(small[0]) <= _THREADED_PIXELS:
            yield small[0], attempt(work, small[0])
            return
        self._start_workers(self._resources.workers(fits))
        threads = self._resources.threads(fits, self._workers.slots, self._block_bytes)
        log.debug("Workers: %d, with up to %d threads each.", self._workers.slots, threads)
        lost: list[Task] = []
        yield from self._side_by_side(work, self._chunks(small, threads), lost)
        # A death ends the work of others too, so each gets a second try on its own.
        if lost:
            log.warning("A worker was lost. Trying its images again, one at a time.")
        for task in lost:
            yield from self._side_by_side(work, [[task]], None)
        for task in large:
            yield task, self._in_tiles(work, task)

    @property
    def _workers(self) -> Executor:
        assert self._executor is not None
        return self._executor

    def _start_workers(self, slots: int) -> None:
        """An earlier pass over other pictures may have needed another number."""
        from gabor_legion.batch.processes import LocalProcesses

        if self._executor is not None:
            if self._resources.scheduler or self._executor.slots == slots:
                return
            self._executor.close()
        self._executor = LocalProcesses(slots)

    def _chunks(self, tasks: list[Task], threads: int) -> list[list[Task]]:
        """The largest go first, so that the workers finish together."""
        slots = self._workers.slots
        most = min(_CHUNK_TASKS, len(tasks) // (_CHUNKS_PER_WORKER * slots))
        chunks: list[list[Task]] = []
        room = 0
        for task in sorted(tasks, key=_pixels, reverse=True):
            pixels = _pixels(task)
            if pixels > room or len(chunks[-1]) >= most:
                chunks.append([])
                room = _CHUNK_PIXELS
            chunks[-1].append(replace(task, threads=threads) if pixels > _THREADED_PIXELS else task)
            room -= pixels
        return chunks

    def _side_by_side(
        self, work: Work, chunks: list[list[Task]], lost: list[Task] | None
    ) -> Iterator[tuple[Task, Outcome]]:
        """Tasks whose worker dies are added to `lost`, or without that list they fail."""
        waiting = deque(chunks)
        running: dict[Future[Any], list[Task]] = {}
        while waiting or running:
            while waiting and len(running) < 2 * self._workers.slots:
                chunk = waiting.popleft()
                running[self._workers.submit(with_warnings, attempt_all, work, chunk)] = chunk
            for future in self._wait(running):
                chunk = running.pop(future)
                if lost is not None and isinstance(future.exception(), BrokenExecutor):
                    lost += chunk
                    continue
                try:
                    outcomes = self._result(future)
                except ClusterError:
                    raise
                except Exception as error:  # Whatever ends one chunk, the others go on.
                    outcomes = [Outcome(error=error)] * len(chunk)
                yield from zip(chunk, outcomes, strict=True)

    def _in_tiles(self, work: Work, task: Task) -> Outcome:
        """The picture's own work runs here, and hands its tiles to the workers."""
        log.debug("%s: tiles of %d pixels.", task.name, task.tile_size)
        scratch, passes = Path(f"{task.draft}.scratch"), count(1)

        def map_tiles(function: Callable[[Any], Value], tiles: Iterable[Any]) -> Iterator[Value]:
            tiles, title = list(tiles), f"{task.name}, pass {next(passes)}"
            return progress_bar(self._in_order(function, iter(tiles)), len(tiles), title, "tile")

        def run(task: Task) -> Any:
            assert task.tile_size is not None
            prepare = partial(unpack, scratch=scratch, side=task.tile_size)
            (page,) = self._in_order(prepare, iter([task.page]))
            return work(replace(task, item=replace(task.item, page=page), map=map_tiles))

        try:
            outcome = attempt(run, task)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        if isinstance(outcome.error, ClusterError):
            raise outcome.error
        return outcome

    def _in_order(self, function: Callable[[Any], Value], rest: Iterator[Any]) -> Iterator[Value]:
        """Like the built-in `map`, with a task for each worker under way."""
        start = partial(self._workers.submit, with_warnings, function)
        running: deque[tuple[Any, Future[Any]]] = deque()
        while True:
            for argument in islice(rest, max(0, self._workers.slots + 1 - len(running))):
                running.append((argument, start(argument)))
            if not running:
                return
            argument, future = running.popleft()
            self._wait([future])
            if isinstance(future.exception(), BrokenExecutor):
                self._warn_once("A worker was lost. Trying its part of the work again.")
                (future,) = self._wait([start(argument)])
            yield self._result(future)

    def _wait(self, futures: Iterable[Future[Any]]) -> set[Future[Any]]:
        while not (done := wait(futures, _CHECK_SECONDS, FIRST_COMPLETED).done):
            self._workers.check()
        return done

    def _result(self, future: Future[Any]) -> Any:
        try:
            value, warnings = future.result()
        except BrokenExecutor as error:
            raise GaborLegionError(self._workers.last_words(error)) from None
        for warning in warnings:
            self._warn_once(warning)
        return value

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            log.warning("%s", warning)


def failure_of(item: Item, error: Exception) -> Failure:
    """The error in words, which are also logged."""
    path = item.page.path
    if isinstance(error, MemoryError):
        words = "out of memory. Give --memory a lower figure, so that it is taken in tiles."
    elif isinstance(error, GaborLegionError):
        words = str(error).removeprefix(f"{path}: ")
    elif isinstance(error, OSError):
        words = f"its results could not be written ({error.strerror or error})."
    else:
        words = f"{type(error).__name__}: {error}. With -v there is a traceback to report."
        log.debug("While working on %s:", path, exc_info=error)
    page = f", page {item.number}" if item.number else ""
    failure = Failure(item.name, path, f"{path}{page}: {words}")
    log.error("Failed: %s", failure.cause)
    return failure


def map_pages(
    function: Callable[[Page], Value], items: Sequence[Item], resources: Resources
) -> Iterator[tuple[Item, Value | Failure]]:
    """Apply a picklable function to each page, with no output folder, in the order of finishing."""
    with Runner(resources) as runner:
        ended = runner.each(partial(_on_page, function), [Task(item) for item in items])
        for task, outcome in progress_bar(ended, len(items), "", "image"):
            error = outcome.error
            yield task.item, failure_of(task.item, error) if error else outcome.value


def _pixels(task: Task) -> int:
    return math.prod(task.page.shape)


def _on_each(function: Callable[[Any], Value], arguments: list[Any]) -> list[Value]:
    return list(map(function, arguments))


def _on_page(function: Callable[[Page], Value], task: Task) -> Value:
    return function(task.page)
