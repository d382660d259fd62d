"""Run tasks on an executor: small pictures side by side, large ones tile by tile."""

import logging
import math
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, Self, TypeVar

from gabor_legion.batch.executor import ClusterError, Executor, WorkerLostError
from gabor_legion.batch.job import Failure, Item, Task
from gabor_legion.batch.processes import LocalProcesses
from gabor_legion.batch.progress import progress
from gabor_legion.batch.resources import Resources
from gabor_legion.errors import GaborLegionError, InputError
from gabor_legion.io.page import Page
from gabor_legion.io.unpacked import unpacked

log = logging.getLogger(__name__)
Value = TypeVar("Value")

_CHECK_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a task gave, or the error that ended it."""

    task: Task
    value: Any = None
    error: Exception | None = None
    seconds: float = 0.0

    def failure(self) -> Failure:
        """The error in words, which are also logged."""
        error, path = self.error, self.task.page.path
        if isinstance(error, MemoryError):
            words = "out of memory. Give --memory a lower figure, so that it is taken in tiles."
        elif isinstance(error, GaborLegionError):
            words = str(error).removeprefix(f"{path}: ")
        elif isinstance(error, OSError):
            words = f"its results could not be written ({error.strerror or error})."
        else:
            words = f"{type(error).__name__}: {error}. With -v there is a traceback to report."
            log.debug("While working on %s:", path, exc_info=error)
        page = f", page {self.task.item.number}" if self.task.item.number else ""
        failure = Failure(self.task.name, path, f"{path}{page}: {words}")
        log.error("Failed: %s", failure.cause)
        return failure


class Runner:
    """Starts its workers when the first task needs them, and stops them on leaving `with`."""

    def __init__(
        self,
        resources: Resources,
        bytes_per_pixel: Callable[[Page], float | None] = lambda page: None,
    ) -> None:
        self._resources, self._bytes_per_pixel = resources, bytes_per_pixel
        self._executor: Executor | None = None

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

    def each(
        self, work: Callable[[Task], Any], tasks: Sequence[Task], title: str = ""
    ) -> Iterator[Outcome]:
        """An outcome for every task, in the order in which they end."""
        return progress(self._outcomes(work, tasks), len(tasks), title, "image")

    @property
    def _workers(self) -> Executor:
        assert self._executor is not None
        return self._executor

    def _outcomes(self, work: Callable[[Task], Any], tasks: Sequence[Task]) -> Iterator[Outcome]:
        fits, small, large = [], [], []
        for task in tasks:
            try:
                fit = self._resources.fit(task.page, self._bytes_per_pixel(task.page))
            except InputError as error:
                yield Outcome(task, error=error)
                continue
            fits.append(fit)
            if fit.tile_size is None:
                small.append(task)
            else:
                large.append(replace(task, tile_size=fit.tile_size))
        if fits and self._executor is None:
            self._executor = LocalProcesses(self._resources.workers(fits))
            log.debug("Workers: %d.", self._executor.slots)
        lost = []
        for outcome in self._side_by_side(work, small):
            if isinstance(outcome.error, WorkerLostError):
                lost.append(outcome.task)
            else:
                yield outcome
        # The death may have been another task's doing, so each gets a second try on its own.
        for task in lost:
            log.warning("A worker was lost while on %s. Trying it again.", task.page.path)
            yield from self._side_by_side(work, [task])
        for task in large:
            yield self._in_tiles(work, task)

    def _side_by_side(self, work: Callable[[Task], Any], tasks: list[Task]) -> Iterator[Outcome]:
        # The largest go first, so that the workers finish together.
        waiting = deque(sorted(tasks, key=lambda task: -math.prod(task.page.shape)))
        running: dict[Future[Any], Task] = {}
        while waiting or running:
            while waiting and len(running) < 2 * self._workers.slots:
                task = waiting.popleft()
                running[self._workers.submit(partial(_timed, work), task)] = task
            for future in self._wait(running):
                yield _outcome(running.pop(future), future.result)

    def _in_tiles(self, work: Callable[[Task], Any], task: Task) -> Outcome:
        """The picture's own work runs here, and hands its tiles to the workers."""
        log.debug("%s: tiles of %d pixels.", task.name, task.tile_size)
        scratch, passes = Path(f"{task.draft}.pixels"), count(1)

        def map_tiles(function: Callable[[Any], Value], tiles: Iterable[Any]) -> Iterator[Value]:
            tiles, title = list(tiles), f"{task.name}, pass {next(passes)}"
            return progress(self._in_order(function, iter(tiles)), len(tiles), title, "tile")

        def run(task: Task) -> Any:
            assert task.tile_size is not None
            unpack = partial(unpacked, folder=scratch, side=task.tile_size)
            (page,) = self._in_order(unpack, iter([task.page]))
            return work(replace(task, item=replace(task.item, page=page), map=map_tiles))

        try:
            return _outcome(task, partial(_timed, run, task))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _in_order(self, function: Callable[[Any], Value], rest: Iterator[Any]) -> Iterator[Value]:
        """Like the built-in `map`, with a task for each worker under way."""
        running: deque[tuple[Any, Future[Any]]] = deque()
        while True:
            for argument in islice(rest, max(0, self._workers.slots + 1 - len(running))):
                running.append((argument, self._workers.submit(function, argument)))
            if not running:
                return
            argument, future = running.popleft()
            self._wait([future])
            if isinstance(future.exception(), WorkerLostError):
                log.warning("A worker was lost while on a tile. Trying it again.")
                (future,) = self._wait([self._workers.submit(function, argument)])
            yield future.result()

    def _wait(self, futures: Iterable[Future[Any]]) -> set[Future[Any]]:
        while not (done := wait(futures, _CHECK_SECONDS, FIRST_COMPLETED).done):
            self._workers.check()
        return done


def map_pages(
    function: Callable[[Page], Value], items: Sequence[Item], resources: Resources
) -> Iterator[tuple[Item, Value | Failure]]:
    """Apply a picklable function to each page, with no output folder, in the order of finishing."""
    with Runner(resources) as runner:
        for outcome in runner.each(partial(_on_page, function), [Task(item) for item in items]):
            yield outcome.task.item, outcome.failure() if outcome.error else outcome.value


def _on_page(function: Callable[[Page], Value], task: Task) -> Value:
    return function(task.page)


def _timed(work: Callable[[Task], Value], task: Task) -> tuple[Value, float]:
    start = time.perf_counter()
    return work(task), time.perf_counter() - start


def _outcome(task: Task, result: Callable[[], tuple[Any, float]]) -> Outcome:
    try:
        value, seconds = result()
    except ClusterError:
        raise
    except Exception as error:  # Whatever ends one picture, the others go on.
        return Outcome(task, error=error)
    return Outcome(task, value, seconds=seconds)
