"""What runs on a worker, local or in a cluster, around the work itself."""

import gc
import logging
import os
import time
import traceback
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from gabor_legion.arrays.threads import one_blas_thread, thread_map
from gabor_legion.batch.digests import checksum
from gabor_legion.batch.job import Drafts, Steps, Task
from gabor_legion.errors import GaborLegionError
from gabor_legion.io.page import Page
from gabor_legion.io.unpacked import unpacked

_MOST_WARNINGS = 10_000


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a task gave, or the error that ended it."""

    value: Any = None
    error: Exception | None = None
    seconds: float = 0.0


def with_warnings(function: Callable[..., Any], *arguments: Any) -> tuple[Any, list[str]]:
    """The function's value and the warnings that it logged, for the user to see."""
    log, collector = logging.getLogger("gabor_legion"), BufferingHandler(_MOST_WARNINGS)
    collector.setLevel(logging.WARNING)
    log.addHandler(collector)
    try:
        with one_blas_thread():  # A cluster's workers were started with settings of their own.
            return function(*arguments), [record.getMessage() for record in collector.buffer]
    finally:
        log.removeHandler(collector)
        gc.collect(0)  # Collections are rare otherwise, and a cycle may hold an image.


def attempt_all(work: Callable[[Task], Any], tasks: Sequence[Task]) -> list[Outcome]:
    """Whole pictures. One that has cores to itself gets a map over threads."""
    if tasks[0].threads == 1:
        return _step_by_step(work, tasks)
    with thread_map(tasks[0].threads) as threaded:
        return [attempt(work, replace(task, map=threaded)) for task in tasks]


def attempt(work: Callable[[Task], Any], task: Task) -> Outcome:
    """`work` gives a value, or the `Steps` that lead to it."""
    return _step_by_step(work, [task])[0]


def _step_by_step(work: Callable[[Task], Any], tasks: Sequence[Task]) -> list[Outcome]:
    """Each step is taken for all pictures before the next. Whatever ends one, the others go on.

    A step on a tiny picture takes half the time if its code is still in the processor's cache.
    """
    unfinished = {number: _as_steps(work, task) for number, task in enumerate(tasks)}
    seconds, outcomes = [0.0] * len(tasks), [Outcome()] * len(tasks)
    while unfinished:
        for number, steps in list(unfinished.items()):
            start = time.perf_counter()
            try:
                next(steps)
                seconds[number] += time.perf_counter() - start
                continue
            except StopIteration as end:
                total = seconds[number] + time.perf_counter() - start
                outcomes[number] = Outcome(end.value, seconds=total)
            except Exception as error:
                outcomes[number] = Outcome(error=_portable(error))
            del unfinished[number]
    return outcomes


def _as_steps(work: Callable[[Task], Any], task: Task) -> Steps[Any]:
    value = work(task)
    return (yield from value) if isinstance(value, Generator) else value


def write_drafts(work: Callable[[Task], Any], task: Task) -> Steps[Drafts]:
    """Let `work` write the task's outputs, under names that no other attempt at it uses."""
    task = replace(task, draft=_unique(task.draft))
    findings = yield from _as_steps(work, task)
    paths = {}
    for kind, output in task.wanted.items():
        for suffix, target in zip(output.suffixes, output.paths(task.name), strict=True):
            if os.path.lexists(draft := task.file_name(kind, suffix)):
                paths[target] = draft
    return Drafts(paths, {target: checksum(draft) for target, draft in paths.items()}, findings)


def unpack(page: Page, scratch: Path, side: int) -> Page:
    """The page, fit to be read in tiles, from a folder that no other attempt uses."""
    return unpacked(page, scratch / _unique("pixels"), side)


def _unique(name: str) -> str:
    return f"{name}-{os.urandom(4).hex()}"


def _portable(error: Exception) -> Exception:
    """A library's own error may not survive pickling, and would then cost the other pictures."""
    if isinstance(error, GaborLegionError | MemoryError) or type(error).__module__ == "builtins":
        portable = error
    else:
        portable = RuntimeError(f"{type(error).__name__}: {error}")
    portable.add_note("".join(traceback.format_tb(error.__traceback__)))
    return portable.with_traceback(None)
