"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of `path` if the block succeeds.

    It lies beside `path`, or in the folder `drafts` on the same disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = (drafts or path.parent) / f".{os.getpid()}.part{path.suffix}"
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
