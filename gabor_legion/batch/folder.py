"""The output folder. Files enter it whole, after the record knows of them, and harm nothing."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from gabor_legion.batch.record import STATE, Entry, Record, checksum
from gabor_legion.errors import UsageError

_LOCK_PATIENCE = 3.0  # Seconds for the workers of a killed run to notice and let go.
_NEARLY_FULL = 2**16


class OutputFolder:
    """Holds the folder's lock. Nothing is written in it before `begin`."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._command = path, command
        # A name of its own keeps a cluster's stragglers from an earlier run out of this one.
        self.drafts = path / STATE / "drafts" / secrets.token_hex(4)
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            try:
                if not self.path.exists():
                    self.path.mkdir(parents=True, exist_ok=True)
                    cleanup.callback(_remove_if_empty, self.path)
                if not os.access(self.path, os.W_OK):
                    raise PermissionError(errno.EACCES, "it is read-only")
            except OSError as error:
                raise UsageError(f"cannot write to {self.path}: {error.strerror}.") from error
            self._lock(cleanup)
            self.record = Record.of(self.path, self._command)
            self._written = self.record.files()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *details: object) -> None:
        self._cleanup.close()

    def begin(self) -> None:
        """Clear away what a killed run left."""
        shutil.rmtree(self.drafts.parent, ignore_errors=True)
        self.drafts.mkdir(parents=True)
        self._cleanup.callback(self._end)

    def is_ours(self, name: str) -> bool:
        """Whether a file is there as the tool wrote it."""
        path = self.path / name
        return name in self._written and path.is_file() and checksum(path) == self._written[name]

    def has(self, name: str) -> bool:
        """Whether an output is there. A power cut can leave a new file empty."""
        try:
            return (self.path / name).stat().st_size > 0
        except OSError:
            return False

    def check(self, names: Iterable[str], inputs: Iterable[Path], *, overwrite: bool) -> None:
        """Refuse to write files that would replace an input or, unless told to, anyone's work."""
        present = [name for name in names if os.path.lexists(self.path / name)]
        protected = {_identity(path) for path in inputs} - {None} if present else set()
        for name in present:
            if _identity(self.path / name) in protected:
                raise UsageError(f"{self.path / name} is an input. Choose another output folder.")
        foreign = [name for name in present if not overwrite and self._is_foreign(name)]
        if self.record.is_foreign and not overwrite:
            foreign.insert(0, self.record.path.name)
        if foreign:
            others = f" (and {len(foreign) - 1} more)" if len(foreign) > 1 else ""
            raise UsageError(
                f"{self.path / foreign[0]}{others} would be replaced, but gabor-legion did not"
                " write it, or it has been changed. Choose another folder, or add --overwrite."
            )

    def commit(
        self, section: str, name: str, value: Entry | str, drafts: Mapping[str, Path]
    ) -> None:
        """Note finished drafts in the record, then move them to their names.

        The old files go first, so whatever is found at a name is what the record says.
        """
        if self.is_full():  # Some encoders do not notice that their last write fell short.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        for target in drafts:
            (self.path / target).parent.mkdir(parents=True, exist_ok=True)
            (self.path / target).unlink(missing_ok=True)
        self.record.note(section, name, value)
        for target, draft in drafts.items():
            draft.replace(self.path / target)

    def remove(self, names: Iterable[str]) -> None:
        """Delete outputs that are out of date, but not those that someone has worked on."""
        for name in names:
            # A record is a file like any other, and might name a path outside its folder.
            if self.is_ours(name) and not Path(name).is_absolute() and ".." not in Path(name).parts:
                (self.path / name).unlink()

    def is_full(self, margin: int = 0) -> bool:
        usage = shutil.disk_usage(self.path)
        return usage.free <= margin < usage.total

    def ran_out_of_space(self, error: BaseException) -> bool:
        """NumPy reports a short write with no error number."""
        if isinstance(error, OSError) and error.errno is None:
            return self.is_full(_NEARLY_FULL)
        return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)

    def _is_foreign(self, name: str) -> bool:
        return not self.is_ours(name) and (name not in self._written or self.has(name))

    def _end(self) -> None:
        shutil.rmtree(self.drafts, ignore_errors=True)  # First, in case the disk is full.
        self.record.save(self.drafts.parent)
        _remove_if_empty(self.drafts.parent)
        _remove_if_empty(self.path / STATE)

    def _lock(self, cleanup: ExitStack) -> None:
        if sys.platform == "win32":
            return
        import fcntl

        handle = os.open(self.path, os.O_RDONLY)
        cleanup.callback(os.close, handle)
        deadline = time.monotonic() + _LOCK_PATIENCE
        while time.monotonic() < deadline:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                time.sleep(0.05)
            except OSError:  # Some network file systems have no locks.
                return
        raise UsageError(f"another run is writing to {self.path}. Wait for it to end.")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
