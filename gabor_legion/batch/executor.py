"""What a batch needs from whatever runs its tasks: local processes or a cluster."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

from gabor_legion.errors import GaborLegionError


class WorkerLostError(GaborLegionError):
    """The process that ran a task died."""


class ClusterError(GaborLegionError):
    """The cluster can run no more tasks."""


class Executor(Protocol):
    """Runs picklable functions elsewhere."""

    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    def submit(self, function: Callable[[Any], Any], argument: Any) -> Future[Any]:
        """Start `function(argument)`. The future raises `WorkerLostError` if its worker dies."""

    def check(self) -> None:
        """Raise `ClusterError` if there is no point in waiting."""

    def close(self) -> None:
        """Stop at once, abandoning what still runs."""
