"""The results of an output folder, as they were when it was opened."""

from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from gabor_legion.batch.digests import checksum_of
from gabor_legion.batch.record import MODEL_FILE
from gabor_legion.batch.results import Result, open_run
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.page import Page
from gabor_legion.viewer.images import OpenImage

_OPEN_PIXELS = 2**26
_OPEN_IMAGES = 3, 100
"""As many images stay open as have about `_OPEN_PIXELS` together, within these bounds."""


class Folder:
    def __init__(self, out: Path) -> None:
        self._stamp = modified(out / "run.json")
        self.run = open_run(out)
        self.results = {result.name: result for result in self.run.results}
        if not self.results:
            raise UsageError(f"{out} holds no finished result. Run `gabor-legion segment` again.")
        self.model = (self.run.path / MODEL_FILE).read_bytes() if self.run.model else None
        """The file of the classes that all images share, if they do."""
        findings = (result.entry.findings for result in self.run.results)
        largest = max(sum(each.pixels) if each else _OPEN_PIXELS for each in findings)
        fewest, most = _OPEN_IMAGES
        self.image = lru_cache(min(max(_OPEN_PIXELS // (largest + 1), fewest), most))(self._open)

    def is_outdated(self) -> bool:
        return modified(self.run.path / "run.json") != self._stamp

    def inputs(self) -> object:
        """Equal for two folders whose images have the same features."""
        config = self.run.config
        return config, {name: result.source_checksum for name, result in self.results.items()}

    @cached_property
    def pages(self) -> dict[str, Page]:
        """Of each result whose source is still there."""
        pages = {}
        for name, result in self.results.items():
            with suppress(InputError):
                pages[name] = result.page()
        return pages

    def base_of_marks(self) -> bytes | None:
        """The model that the run's own marks corrected, if it is still as it was."""
        path = self.run.request.model
        encoded = path.read_bytes() if self.run.request.marks and path and path.exists() else b""
        return encoded if checksum_of(encoded) == self.run.settings.get("model") else None

    def was_made_with(self, base: bytes | None, marks: str | None) -> bool:
        """Whether the results come from this model, corrected by the marks with this digest."""
        if marks is None:
            return base == self.model
        has_marks = any(result.entry.marks == marks for result in self.results.values())
        return has_marks and self.run.settings.get("model") == (base and checksum_of(base))

    def result(self, name: str) -> Result:
        if name not in self.results:
            raise UsageError(f"The run has no image called {name}.")
        return self.results[name]

    def doubt(self, name: str) -> float | None:
        result = self.result(name)
        with suppress(InputError):
            if "measurements" in result.links:
                return result.measurements(regions=False).doubt
        return None

    def _open(self, name: str) -> OpenImage:
        return OpenImage(self.result(name))


def modified(path: Path) -> int:
    """The time of a file's last change in nanoseconds, or 0 if there is no such file."""
    try:
        return path.stat().st_mtime_ns
    except (FileNotFoundError, NotADirectoryError):
        return 0
