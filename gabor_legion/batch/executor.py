"""What a batch needs from whatever runs its tasks: local processes or a cluster."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from typing import Any, Protocol

from gabor_legion.errors import GaborLegionError


class ClusterError(GaborLegionError):
    """The cluster can run no more tasks."""


class Executor(Protocol):
    """Runs picklable functions elsewhere.

    A function may be run again even after its result has arrived, as Dask does when it loses the
    worker that held the result. So two runs of one function must never write to the same file.
    """

    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Start `function(*arguments)`. The future raises `BrokenExecutor` if a worker dies."""

    def check(self) -> None:
        """Raise `ClusterError` if there is no point in waiting."""

    def last_words(self, error: BrokenExecutor) -> str:
        """A worker's death, in words that can follow the path of its picture."""

    def close(self) -> None:
        """Stop at once, abandoning what still runs."""
