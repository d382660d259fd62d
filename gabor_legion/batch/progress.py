"""Progress bars, for a person at a terminal."""

import logging
import sys
from collections.abc import Iterator
from typing import TypeVar

log = logging.getLogger(__name__)
Value = TypeVar("Value")


def progress(values: Iterator[Value], total: int, title: str, unit: str) -> Iterator[Value]:
    """The same values, counted on standard error as they are taken."""
    if total <= 1 or not sys.stderr.isatty() or not log.isEnabledFor(logging.INFO):
        return values
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its watching thread would make forking unsafe.
    return iter(tqdm(values, title, total, leave=False, unit=unit))
