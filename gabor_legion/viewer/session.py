"""One open run with its marks, which all tabs of the page share."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import assert_never

import filelock
import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import within
from gabor_legion.batch.record import STATE
from gabor_legion.batch.request import Request
from gabor_legion.batch.resources import Resources
from gabor_legion.errors import GaborLegionError, UsageError
from gabor_legion.viewer import edits, method, store
from gabor_legion.viewer.applying import Applying
from gabor_legion.viewer.folder import Folder
from gabor_legion.viewer.images import OpenImage
from gabor_legion.viewer.marking import Marking
from gabor_legion.viewer.pyramid import around

_UNDO_STEPS = 200
_FILL_SIDE = 2048
"""A click fills its region within a square of this side."""


class Session:
    def __init__(self, out: Path, resources: Resources) -> None:
        self._resources, self._lock = resources, threading.RLock()
        self.folder = Folder(out)
        self._learner: method.Learner | None = None
        self._store = store.Store(self.folder.run.path / "marks")
        self.generation = self.revision = 0
        """They count the changes of the results and of the marks, for the page to notice."""
        self.applying: Applying | None = None
        self.marking = self._applied = Marking()
        self.problem = ""
        """Why the marks cannot be read. They are then left alone."""
        self.undoable: deque[Marking] = deque(maxlen=_UNDO_STEPS)
        self.redoable: deque[Marking] = deque()
        self._viewed: OpenImage | None = None
        self._preparing = ThreadPoolExecutor(1)
        self._load_marks()

    @property
    def is_pending(self) -> bool:
        """Whether the classes or marks have changed since the saved results were made."""
        return self.marking is not self._applied

    @property
    def is_applying(self) -> bool:
        return bool(self.applying and self.applying.progress)

    @property
    def learner(self) -> method.Learner:
        self._learner = self._learner or method.Learner(self.folder.pages, self.folder.run.config)
        return self._learner

    def refresh(self) -> None:
        """Take up what other programs have done to the results and the marks."""
        with self._lock:
            numbering = self.folder.run.numbering
            if not self.is_applying and self.folder.is_outdated():
                self._reopen()
            if self.folder.run.numbering != numbering or self._store.stamp() != self._stamp:
                self._load_marks()

    def prepare(self, image: OpenImage) -> None:
        """Make features in the background while the user looks, unless they would take long."""

        def work() -> None:
            # If this fails, so will the first stroke, which can say why.
            with suppress(GaborLegionError):
                if self._viewed is image:
                    self.learner.prepare(self.marking, image.name)

        self._viewed = image
        self._preparing.submit(work)

    def classes(self, image: OpenImage, window: Window, step: int = 1) -> np.ndarray:
        """The saved classes, or those that Apply would give."""
        marking, model = self.marking, self.folder.model
        if not self.is_pending or (
            not marking.maps and method.is_only_renamed(marking.base, model)
        ):
            classes = image.classes(window, step)
        else:
            classes = self.learner.predict(marking, image.name, window)[::step, ::step]
        if marking.base and not marking.maps:
            # A class that was just added has taken the number of the model's unknown.
            is_unknown = classes > len(method.class_names(marking.base))
            return np.where(is_unknown, np.uint16(len(marking.names) + 1), classes)
        return classes

    def edit(self, edit: edits.Edit) -> None:
        """Make a change, and save it."""
        # Finding a region may take a while, and strokes from other tabs need not wait for it.
        region = self._region(edit) if isinstance(edit, edits.Fill) else None
        with self._changing():
            before = self.marking
            self._save(self._edited(edit, region))
            self.undoable.append(before)
            self.redoable.clear()

    def undo(self) -> None:
        self._step(self.undoable, self.redoable)

    def redo(self) -> None:
        self._step(self.redoable, self.undoable)

    def request(self) -> Request:
        """The run that gives what the page shows."""
        if not self.is_pending:
            return self.folder.run.request
        marks = self._store.folder if self.marking.maps or not self.marking.base else None
        model = self._store.folder / store.BASE_MODEL if self.marking.base else None
        return replace(
            self.folder.run.request, shared=False, examples=None, marks=marks, model=model
        )

    def apply(self) -> None:
        with self._changing():
            if self.is_applying:
                raise UsageError("The folder is being run already.")
            marking = self.marking
            if self.is_pending and marking.base:
                self._save(marking)  # The base of marks that the user brought is not there yet.

            def finish() -> None:
                with self._lock:
                    self._reopen()
                    self._applied = marking

            self.applying = Applying(self.request(), self.folder.run.path, self._resources, finish)

    def stop(self) -> None:
        if self.applying:
            self.applying.cancel()

    def close(self) -> None:
        """Stop any work in the background, and wait for it."""
        self.stop()
        self._preparing.shutdown(cancel_futures=True)
        if self.applying:
            self.applying.wait()

    def _edited(self, edit: edits.Edit, region: tuple[Window, np.ndarray] | None) -> Marking:
        viewed = self.folder.image(edit.viewed)
        if isinstance(edit, edits.Start):
            return self._found(viewed) if edit.found else self._without_base()
        marking = self.marking if self.marking.names else self._found(viewed)
        match edit:
            case edits.Stroke(_, name, path, radius):
                return marking.stroked(
                    viewed.name, viewed.shape, path, radius, marking.number(name)
                )
            case edits.Fill(_, name):
                assert region is not None
                return marking.filled(viewed.name, viewed.shape, *region, marking.number(name))
            case edits.Spot(_, name, image, row, column):
                shape = self.folder.image(image).shape
                return marking.spotted(image, shape, row, column, marking.number(name))
            case edits.Add():
                return marking.added()
            case edits.Rename(_, name, to):
                return marking.renamed(marking.number(name), to, method.renamed)
            case edits.Recolour(_, name, colour):
                return marking.recoloured(marking.number(name), colour)
            case _:
                assert_never(edit)

    def _found(self, viewed: OpenImage) -> Marking:
        """The folder's classes if it has any, else those of the image in view."""
        if self.marking.maps:
            raise UsageError("Your marks have classes of their own. Undo or erase them first.")
        if not self.folder.model and viewed.class_count < 2:
            return Marking().added()  # One class is no model: the marks must teach it too.
        base = self.folder.model or self.learner.model_of(
            viewed.name, viewed.class_source(), viewed.class_count
        )
        return Marking(method.class_names(base), base=base)

    def _without_base(self) -> Marking:
        if self.marking.maps:
            return replace(self.marking, base=None)
        return Marking().added().added()

    def _region(self, fill: edits.Fill) -> tuple[Window, np.ndarray]:
        image = self.folder.image(fill.viewed)
        pixel = image.pixel(fill.row, fill.column)
        window = around(fill.row, fill.column, _FILL_SIDE, image.shape)
        labels = method.regions(self.classes(image, window), self.folder.run.config).labels()
        if not (label := labels[within(pixel, window)].item()):
            raise UsageError("There is no region at that pixel.")
        return window, labels == label

    def _step(self, source: deque[Marking], target: deque[Marking]) -> None:
        with self._changing():
            if source:
                before = self.marking
                self._save(source[-1])
                source.pop()
                target.append(before)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Two viewers on one folder take turns, and each starts from what the other saved."""
        with self._lock, filelock.FileLock(self.folder.run.path / STATE / "marks.lock"):
            self.refresh()
            if self.problem:
                raise UsageError(self.problem)
            yield

    def _save(self, marking: Marking) -> None:
        self._store.save(self.marking, marking)
        self.marking, self._stamp = marking, self._store.stamp()
        self.revision += 1

    def _reopen(self) -> None:
        old, self.folder = self.folder, Folder(self.folder.run.path)
        self.generation += 1
        if old.inputs() != self.folder.inputs():
            self._learner = None

    def _load_marks(self) -> None:
        """Those in OUT/marks, or else those that the run was made with."""
        self._stamp, self.problem = self._store.stamp(), ""
        self.undoable.clear()
        self.redoable.clear()
        self.revision += 1
        folder, own_base = self.folder, self._store.folder / store.BASE_MODEL
        self.marking = self._applied = Marking(method.class_names(folder.model), base=folder.model)
        if self._stamp:
            try:
                base = own_base.read_bytes() if own_base.exists() else folder.base_of_marks()
                self.marking, digest = store.load(self._store.folder, folder.pages, base)
            except GaborLegionError as error:
                self.problem = f"Nothing can be corrected until this is mended: {error}"
                return
            if folder.was_made_with(base, digest if self.marking.maps else None):
                self._applied = self.marking
        elif elsewhere := folder.run.request.marks:
            # If they have changed or gone since the run, its model stands in for them.
            with suppress(GaborLegionError):
                marking, digest = store.load(elsewhere, folder.pages, folder.base_of_marks())
                if folder.was_made_with(marking.base, digest):
                    self.marking = self._applied = marking
