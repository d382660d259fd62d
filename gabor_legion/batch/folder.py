"""The output folder. Files enter it whole, after the record knows of them, and harm nothing."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, Self, TextIO

import filelock

from gabor_legion.batch.digests import checksum
from gabor_legion.batch.record import STATE, Contents, Entry, Record
from gabor_legion.errors import UsageError

_LOCK_PATIENCE = 1.0  # Seconds for a run that was just killed to let go.
_NEARLY_FULL = 2**16


class OutputFolder:
    """Holds the folder's lock. Only `add` and `switch` change what the user sees in it."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._command = path, command
        self._occupied: set[str] = set()
        # A name of its own keeps a cluster's stragglers from an earlier run out of this one.
        self.drafts = path / STATE / "drafts" / os.urandom(4).hex()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            self._lock(cleanup)
            self.record = Record.of(self.path, self._command)
            shutil.rmtree(self.drafts.parent, ignore_errors=True)  # A killed run leaves some.
            self.drafts.mkdir(parents=True)
            cleanup.callback(_remove_if_empty, self.drafts.parent)
            cleanup.callback(self.record.fold_journal, self.drafts.parent)
            cleanup.callback(shutil.rmtree, self.drafts, ignore_errors=True)
            # A line that was cut short must not run into the next one.
            self.record.fold_journal(self.drafts)
            self._finish_switch()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *details: object) -> None:
        self._cleanup.close()

    def is_ours(self, name: str) -> bool:
        """Whether a file is there as the tool wrote it."""
        return name in self._written and matches(self.path / name, self._written[name])

    def has(self, name: str) -> bool:
        return exists(f"{self.path}/{name}")

    def check(self, names: Iterable[str], inputs: Iterable[Path], *, overwrite: bool) -> None:
        """Refuse to write files that would replace an input or, unless told to, anyone's work."""
        present = [name for name in names if os.path.lexists(f"{self.path}/{name}")]
        self._occupied = set(present)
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

    def add(
        self,
        section: Literal["inputs", "waiting"],
        name: str,
        entry: Entry,
        drafts: Mapping[str, str],
    ) -> None:
        """Note one picture's drafts in the record, then move them to their names.

        The old files go first, so whatever is found at a name is what the record says.
        """
        self._stop_if_full()
        if section == "inputs":
            root, taken = self.path, drafts.keys() & self._occupied
        else:
            root, taken = self.record.waiting_room, set(drafts)
        for target in taken:
            (root / target).unlink(missing_ok=True)
        self.record.note(section, name, entry)
        for target in sorted(drafts):  # Hidden files first: a map is never without its row.
            _move(drafts[target], f"{root}/{target}")

    def stage(self, contents: Contents, name: str, data: bytes) -> None:
        """Make a file for the whole folder a part of `contents`."""
        (self.drafts / name).write_bytes(data)
        self._stage_draft(contents, name)

    @contextmanager
    def stage_text(self, contents: Contents, name: str) -> Iterator[TextIO]:
        """The same, as a stream."""
        with (self.drafts / name).open("w", encoding="utf-8", newline="") as stream:
            yield stream
        self._stage_draft(contents, name)

    def switch(self, contents: Contents) -> None:
        """Go over to other contents in one step, which is the saving of the record.

        If the run is killed after that, the next one moves the remaining files.
        """
        self._stop_if_full()
        staying = contents.files()
        earlier = self.record.contents.files()
        contents.leaving = {name: crc for name, crc in earlier.items() if name not in staying}
        self.record.fold_journal(self.drafts)
        self.record.contents = contents
        self.record.save(self.drafts)
        self._finish_switch()

    def ran_out_of_space(self, error: BaseException) -> bool:
        """NumPy reports a short write with no error number."""
        if isinstance(error, OSError) and error.errno is None:
            return self._is_full(_NEARLY_FULL)
        return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)

    def _stage_draft(self, contents: Contents, name: str) -> None:
        contents.summaries[name] = checksum(self.drafts / name)
        if not matches(self.path / name, contents.summaries[name]):
            _move(str(self.drafts / name), str(self.record.waiting_room / name))
            contents.arriving.add(name)

    def _finish_switch(self) -> None:
        contents, room = self.record.contents, self.record.waiting_room
        for name, crc in contents.leaving.items():
            if _is_inside(name) and matches(self.path / name, crc):  # Edited files are the user's.
                (self.path / name).unlink()
        for name in sorted(contents.arriving):
            if _is_inside(name) and (room / name).exists():
                _move(str(room / name), str(self.path / name))
        if contents.arriving or contents.leaving:
            contents.arriving, contents.leaving = set(), {}
            self.record.save(self.drafts)
        if not contents.waiting:
            shutil.rmtree(room, ignore_errors=True)
        self._written = contents.files()

    def _is_foreign(self, name: str) -> bool:
        if name.startswith(STATE):
            return False
        return not self.is_ours(name) and (name not in self._written or self.has(name))

    def _is_full(self, margin: int = 0) -> bool:
        usage = shutil.disk_usage(self.path)
        return usage.free <= margin < usage.total

    def _stop_if_full(self) -> None:
        """Some encoders do not notice that their last write fell short."""
        if self._is_full():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _lock(self, cleanup: ExitStack) -> None:
        file = self.path / STATE / "lock"
        try:
            for folder in self.path, file.parent:
                if not folder.exists():
                    folder.mkdir(parents=True, exist_ok=True)
                    cleanup.callback(_remove_if_empty, folder)
            if not os.access(self.path, os.W_OK):
                raise PermissionError(errno.EACCES, "it is read-only")
            cleanup.enter_context(filelock.FileLock(file, timeout=_LOCK_PATIENCE))
        except filelock.Timeout:
            raise UsageError(
                f"another run is writing to {self.path}. Wait for it to end."
            ) from None
        except OSError as error:
            raise UsageError(f"cannot write to {self.path}: {error.strerror}.") from error
        cleanup.callback(_remove_lock, file)


def exists(path: Path | str) -> bool:
    """Whether an output is there. A power cut can leave a new file empty."""
    try:
        return os.stat(path).st_size > 0  # noqa: PTH116
    except OSError:
        return False


def matches(path: Path, crc: str) -> bool:
    """Whether a file is there with this checksum."""
    return path.is_file() and checksum(path) == crc


def _move(draft: str, target: str) -> None:
    try:
        os.replace(draft, target)  # noqa: PTH105
    except FileNotFoundError:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        Path(draft).replace(target)


def _is_inside(name: str) -> bool:
    """A record is a file like any other, and might name a path outside its folder."""
    return not Path(name).anchor and ".." not in Path(name).parts


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _remove_lock(file: Path) -> None:
    """This is safe while the lock is held. Windows refuses, and deletes the file on release."""
    with suppress(OSError):
        file.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
