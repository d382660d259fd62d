"""Progress, shown to a person at a terminal or told to a caller."""

import logging
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)
Value = TypeVar("Value")
Progress = Callable[[str, int, int], None]
"""Is told a stage's name, and how many of its images are done of how many. Raise to cancel."""


def counted(values: Iterator[Value], total: int, stage: str, tell: Progress) -> Iterator[Value]:
    """The same values, each counted once it has been dealt with."""
    tell(stage, 0, total)
    for done, value in enumerate(values, 1):
        yield value
        tell(stage, done, total)


def progress_bar(values: Iterator[Value], total: int, title: str, unit: str) -> Iterator[Value]:
    """The same values, counted on standard error as they are taken."""
    if total <= 1 or not sys.stderr.isatty() or not log.isEnabledFor(logging.INFO):
        return values
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its watching thread would make forking unsafe.
    return iter(tqdm(values, title, total, leave=False, unit=unit))
