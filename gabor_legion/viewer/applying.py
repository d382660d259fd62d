"""Run the folder with the marks in a thread, so that the page can follow it."""

import threading
from collections.abc import Callable
from pathlib import Path

from gabor_legion.batch import degenerate
from gabor_legion.batch.request import Request
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.results import open_run
from gabor_legion.batch.segment import segment_folder
from gabor_legion.errors import GaborLegionError


class _CancelledError(GaborLegionError):
    pass


class Applying:
    """It starts when it is made. `finish` is called if the folder has its new results."""

    def __init__(
        self, request: Request, out: Path, resources: Resources, finish: Callable[[], None]
    ) -> None:
        self.progress: tuple[str, int, int] | None = ("Starting", 0, 1)
        """The stage, and how many of how many images are done. None when the run is over."""
        self.outcome, self.failed = "", False
        self._is_cancelled = False
        self._thread = threading.Thread(target=self._run, args=(request, out, resources, finish))
        self._thread.start()

    def cancel(self) -> None:
        self._is_cancelled = True

    def wait(self) -> None:
        self._thread.join()

    def _run(
        self, request: Request, out: Path, resources: Resources, finish: Callable[[], None]
    ) -> None:
        self.outcome, self.failed = "The run broke off. The terminal says why.", True
        try:
            failures = segment_folder(request, out, resources, progress=self._advance)
            finish()
            sentences = ["The folder has its new results.", *degenerate.warnings(open_run(out))]
            if failures:
                sentences.append(f"{len(failures)} failed, the first with: {failures[0].cause}")
            self.outcome, self.failed = " ".join(sentences), bool(failures)
        except (GaborLegionError, OSError, MemoryError) as error:
            self.outcome = str(error) or "There is not enough memory."
        finally:
            self.progress = None

    def _advance(self, stage: str, done: int, total: int) -> None:
        if self._is_cancelled:
            raise _CancelledError("Stopped. The earlier results are as they were.")
        self.progress = stage, done, total
