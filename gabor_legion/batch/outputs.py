"""The files that `segment` writes for one picture."""

import io
import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from operator import call

import numpy as np

from gabor_legion.arrays.sources import Source, Window
from gabor_legion.arrays.threads import thread_map
from gabor_legion.arrays.windows import windows
from gabor_legion.batch.job import Output, Steps, Task
from gabor_legion.batch.progress import progress_bar
from gabor_legion.batch.record import STATE, Findings
from gabor_legion.classes.model import ClassModel
from gabor_legion.io.geojson import write_geojson
from gabor_legion.io.stored_measurements import save_measurements
from gabor_legion.io.writing import LabelWriter, fits_png, place_picture
from gabor_legion.measure.outlines import Outlines
from gabor_legion.measure.run_lengths import RunLengths
from gabor_legion.measure.summary import summarise
from gabor_legion.measure.tally import Tally
from gabor_legion.report import phases
from gabor_legion.report.encoding import png
from gabor_legion.report.overlay import LARGEST_SIDE, Preview
from gabor_legion.report.palette import colours
from gabor_legion.report.thumbnails import draw_thumbnails
from gabor_legion.result import Result

log = logging.getLogger(__name__)

Step = Callable[[], object]

_FRAME_MILLISECONDS = 60
_TILED_OVERLAY_SIDE = 2048
"""A larger one would take more memory than the tiles do."""


def outputs(label_format: str) -> dict[str, Output]:
    """Every kind of file that `segment` can write for a picture."""
    placed_png = ".png", ".pgw", ".png.aux.xml"
    # What PNG cannot hold becomes a TIFF.
    maps = (*placed_png, ".tif") if label_format == "png" else (".tif",)
    return {
        "labels": Output("labels", *maps),
        "classes": Output("classes", *maps),
        "overlays": Output("overlays", *placed_png),
        "phases": Output("phases", ".png"),
        "snapshots": Output("snapshots", ".npz"),
        "animation": Output("animation", ".gif"),
        "geojson": Output("geojson", ".geojson"),
        "previews": Output("previews", ".jpg"),
        "originals": Output("originals", ".jpg", optional=True),
        "measurements": Output(f"{STATE}/measurements", ".msgpack"),
    }


def write_outputs(
    task: Task, source: Source, result: Result, model: ClassModel | None
) -> Steps[Findings]:
    """Write what the task wants of a result."""
    names = [*model.names, "unknown"] if model else None
    with ExitStack() as stack:
        # The steps of one list are independent, so a large picture takes them side by side.
        threaded = stack.enter_context(thread_map(task.threads)) if task.threads > 1 else map
        files = _Files(task, source, result, names, stack)
        yield None
        count = len(windows(result.shape, task.tile_size or max(result.shape)))
        # The tiles are walked once, since a large picture computes them on the way.
        for window, labels in progress_bar(result.tiles(), count, f"{task.name}, writing", "tile"):
            yield from threaded(call, files.steps_for_tile(window, labels))
        yield from threaded(call, files.steps_after_tiles())
        yield from threaded(call, files.last_steps())
    marked = files.marked_pixels[1:].tolist() if task.item.marks else []
    return Findings(result.by, files.class_pixels[1:].tolist(), marked)


class _Files:
    """Gathers from a result's tiles what the wanted files need, and then writes them."""

    def __init__(
        self,
        task: Task,
        source: Source,
        result: Result,
        names: list[str] | None,
        cleanup: ExitStack,
    ) -> None:
        self._task, self._source, self._result, self._names = task, source, result, names
        wanted, texture = task.wanted.keys(), result.regions.texture
        self.class_pixels, self.marked_pixels = np.zeros((2, texture.max() + 1), np.int64)
        self._maps: dict[str, LabelWriter] = {}
        self._closing: list[Step] = []
        for kind, highest in ("labels", len(texture) - 1), ("classes", int(texture.max())):
            if kind in wanted:
                file = cleanup.enter_context(ExitStack())
                self._maps[kind] = file.enter_context(self._map_writer(kind, highest))
                self._closing.append(file.close)
        self._tally = self._preview = self._outlines = None
        if wanted & {"measurements", "previews", "geojson"}:
            size = task.page.pixel_size
            sides, unit = ((size.x, size.y), size.unit) if size else (None, None)
            self._tally = Tally(
                result.regions, result.shape, pixel_size=sides, unit=unit, ground=task.page.ground
            )
        if wanted & {"overlays", "previews", "originals"}:
            side = _TILED_OVERLAY_SIDE if task.tile_size else LARGEST_SIDE
            self._preview = Preview(result.regions, result.shape, side=side)
        if "geojson" in wanted:
            self._outlines = Outlines(result.shape)

    def steps_for_tile(self, window: Window, labels: np.ndarray) -> list[Step]:
        steps: list[Step] = [partial(self._add_classes, window, labels)]
        if takers := [each for each in (self._preview, self._tally) if each]:
            pixels = self._source.read(window)
            steps += [partial(each.add, window, labels, *pixels) for each in takers]
        takers_of_labels = filter(None, [self._outlines, self._maps.get("labels")])
        return steps + [partial(each.add, window, labels) for each in takers_of_labels]

    def steps_after_tiles(self) -> list[Step]:
        return [self._draw_overlay, *self._closing, self._measure, self._write_firing]

    def last_steps(self) -> list[Step]:
        steps = {
            "overlays": self._write_overlay,
            "originals": self._write_original,
            "previews": self._write_thumbnails,
            "geojson": self._write_outlines,
        }
        return [step for kind, step in steps.items() if kind in self._task.wanted]

    def _map_writer(self, kind: str, highest: int) -> LabelWriter:
        task, path = self._task, self._task.path(kind)
        if path.suffix == ".png" and not fits_png(task.page, highest):
            log.warning("%s: PNG cannot hold its %s, so they are saved as TIFF.", task.name, kind)
            path = task.path(kind, ".tif")
        return LabelWriter(path, task.page, highest, colours if kind == "classes" else None)

    def _add_classes(self, window: Window, labels: np.ndarray) -> None:
        texture, runs = self._result.regions.texture, RunLengths(labels)
        np.add.at(self.class_pixels, texture[runs.labels], runs.lengths)
        if marks := self._task.item.marks:
            under = texture[labels[marks.read(window)[0][..., 0] > 0]]
            self.marked_pixels += np.bincount(under, minlength=len(self.marked_pixels))
        if "classes" in self._maps:
            writer = self._maps["classes"]
            writer.add(window, runs.painted(texture.astype(writer.dtype)))

    def _draw_overlay(self) -> None:
        """Two files show it, so it is drawn before either is written."""
        if self._preview:
            _ = self._preview.overlay

    def _measure(self) -> None:
        if self._tally:
            task, result = self._task, self._result
            self._measured = self._tally.result(
                task.name, summarise(self._source), by=result.by, doubt=result.doubt
            )
            if "measurements" in task.wanted:
                save_measurements(task.path("measurements"), self._measured)

    def _write_overlay(self) -> None:
        assert self._preview
        path = self._task.path("overlays")
        path.write_bytes(self._preview.png())
        place_picture(path, self._task.page, step=self._preview.step)

    def _write_original(self) -> None:
        assert self._preview
        self._task.path("originals").write_bytes(self._preview.jpeg())

    def _write_thumbnails(self) -> None:
        assert self._preview
        sheet = draw_thumbnails(self._preview, self._source, self._measured)
        self._task.path("previews").write_bytes(sheet)

    def _write_outlines(self) -> None:
        assert self._outlines
        with self._task.path("geojson").open("w", encoding="utf-8") as stream:
            write_geojson(
                stream,
                self._outlines,
                self._measured,
                colours=colours,
                class_names=self._names,
                place=self._task.page.georeference,
            )

    def _write_firing(self) -> None:
        task, result = self._task, self._result
        if "phases" in task.wanted:
            sheet = phases.phase_sheet(result.firing, result.regions.texture)
            task.path("phases").write_bytes(png(sheet))
        if "snapshots" in task.wanted:
            arrays = phases.snapshots(result.firing)
            np.savez_compressed(task.path("snapshots"), allow_pickle=False, **arrays)
        if "animation" in task.wanted:
            first, *rest = phases.animation(result.firing)
            # In memory, because Pillow does not notice when a write of GIF falls short.
            film = io.BytesIO()
            timing = {"duration": _FRAME_MILLISECONDS, "loop": 0}
            # The frames share one small palette. Optimising each would double the time.
            first.save(film, "gif", save_all=True, append_images=rest, optimize=False, **timing)
            task.path("animation").write_bytes(film.getvalue())
