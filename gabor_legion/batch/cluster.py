"""Workers on a Dask cluster. Only a run with --scheduler imports this module."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gabor_legion.batch.executor import ClusterError
from gabor_legion.errors import UsageError

try:
    import distributed
except ImportError as error:
    raise UsageError(
        '--scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
    ) from error

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long a cluster may be without workers, at the start or after losing them all."""

log = logging.getLogger(__name__)
# The client logs a traceback for each lost connection, which is raised here in words.
logging.getLogger("distributed.client").setLevel(logging.CRITICAL)


class Cluster:
    """An `Executor` on Dask, which moves a lost worker's tasks to the others by itself."""

    def __init__(self, address: str, inputs: Sequence[Path], out: Path) -> None:
        self._address = address
        self._running: set[distributed.Future] = set()
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {address} ({error}).") from error
        try:
            self._await_workers()
            self._check_shared_files(inputs, out)
        except BaseException:
            self.close()
            raise

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        local: Future[Any] = Future()

        def relay(remote: distributed.Future) -> None:
            try:
                local.set_result(remote.result())
            except distributed.KilledWorker:
                local.set_exception(BrokenExecutor())
            except BaseException as error:
                lost = remote.status != "error"
                local.set_exception(self._gone() if lost else error)
            self._running.discard(remote)

        # Dask would search plain arguments for graphs of its own.
        remote = self._client.submit(_Call(function, arguments), pure=False)
        self._running.add(remote)
        remote.add_done_callback(relay)
        return local

    def check(self) -> None:
        try:
            self._await_workers()
        except UsageError as error:
            raise ClusterError(f"{error} The same command finishes the rest.") from error

    def last_words(self, error: BrokenExecutor) -> str:
        return "each worker that tried it died."

    def close(self) -> None:
        with suppress(OSError):
            self._client.close()

    def _gone(self) -> ClusterError:
        return ClusterError(f"lost the scheduler at {self._address}. Run again to finish the rest.")

    def _threads(self) -> int:
        if self._client.status != "running":
            raise self._gone()
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise self._gone() from error

    def _await_workers(self) -> None:
        deadline = time.monotonic() + WORKER_SECONDS
        if not self._threads():
            log.warning("Waiting for a worker to join %s.", self._address)
        while not (threads := self._threads()):
            if time.monotonic() > deadline:
                raise UsageError(
                    f"the cluster has no workers. Start one with: dask worker {self._address}"
                )
            time.sleep(0.2)
        self.slots = threads

    def _check_shared_files(self, inputs: Sequence[Path], out: Path) -> None:
        sizes = {path: path.stat().st_size for path in inputs}
        with tempfile.NamedTemporaryFile(dir=out, prefix=".probe-") as probe:
            arguments = Path(probe.name), sizes, version("gabor-legion")
            try:
                answers = self._client.run(_obstacle, *arguments, on_error="return")
            except ImportError as error:
                raise UsageError("install gabor-legion on the scheduler and workers.") from error
        for worker, obstacle in answers.items():
            # A worker that has just died is no obstacle; one that cannot load the check is.
            if obstacle and not isinstance(obstacle, OSError):
                raise UsageError(
                    f"worker {worker}: {obstacle}. Every worker needs this version of gabor-legion,"
                    " and the inputs and the output folder on a shared file system, at these paths."
                )


class _Call:
    """A function with its arguments."""

    __name__ = "gabor-legion"

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self) -> Any:
        return self._function(*self._arguments)


def _obstacle(probe: Path, sizes: dict[Path, int], wanted: str) -> str | None:
    """On a worker: what keeps it from taking part, if anything."""
    if version("gabor-legion") != wanted:
        return f"it has version {version('gabor-legion')}, not {wanted}"
    if not os.access(probe, os.F_OK) or not os.access(probe.parent, os.W_OK):
        return f"it cannot write to {probe.parent}"
    for path, size in sizes.items():
        if not os.access(path, os.R_OK) or path.stat().st_size != size:
            return f"it cannot read {path}"
    return None
