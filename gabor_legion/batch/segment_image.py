"""Segment one picture and write the outputs that are wanted of it, and no others.

Each output's modules are imported when it is first wanted, so a run pays only for what it saves.
"""

from __future__ import annotations

import io
import logging
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gabor_legion.batch.job import Output, Task
from gabor_legion.batch.record import STATE
from gabor_legion.io.page import InMemory, Page
from gabor_legion.io.writing import LabelWriter, fits_png

if TYPE_CHECKING:
    from pathlib import Path

    from PIL import Image

    from gabor_legion.config import Config
    from gabor_legion.legion import Firing
    from gabor_legion.measure import Measurements
    from gabor_legion.models import ClassModel
    from gabor_legion.outlines import Outlines

log = logging.getLogger(__name__)

_FRAME_MILLISECONDS = 60


def outputs(label_format: str) -> dict[str, Output]:
    """Every kind of file that `segment` can write for a picture."""
    # What PNG cannot hold becomes a TIFF, and its place on the map a world file.
    maps = (".png", ".pgw", ".tif") if label_format == "png" else (".tif",)
    return {
        "labels": Output("labels", *maps),
        "classes": Output("classes", *maps),
        "overlays": Output("overlays", ".png"),
        "phases": Output("phases", ".png"),
        "snapshots": Output("snapshots", ".npz"),
        "animation": Output("animation", ".gif"),
        "geojson": Output("geojson", ".geojson"),
        "previews": Output("previews", ".jpg"),
        "measurements": Output(f"{STATE}/measurements", ".msgpack"),
    }


@dataclass(frozen=True)
class SegmentImage:
    """The work of `segment` on a task."""

    config: Config
    model: ClassModel | None = None

    @property
    def class_names(self) -> list[str] | None:
        """None if each picture has classes of its own."""
        return None if self.model is None else [*self.model.names, "unknown"]

    def __call__(self, task: Task) -> None:
        source: Page | InMemory = task.page
        result: Any
        if task.tile_size is None:
            from gabor_legion.pipeline import segment

            source = InMemory(*task.page.read())
            result = segment(source.pixels, self.config, mask=source.mask, model=self.model)
        else:
            from gabor_legion.large import segment_tiles

            result = segment_tiles(
                source, self.config, model=self.model, tile_size=task.tile_size, map=task.map
            )
        self._write_regions(task, source, result)
        _write_firing(task, result.firing)

    def _write_regions(self, task: Task, source: Page | InMemory, result: Any) -> None:
        """Walk the tiles once, since a large picture computes them on the way."""
        wanted, texture = task.wanted.keys(), result.regions.texture
        tally = preview = outlines = None
        if wanted & {"measurements", "previews", "geojson"}:
            from gabor_legion.measure import Tally

            size = task.page.pixel_size
            sides, unit = ((size.x, size.y), size.unit) if size else (None, None)
            tally = Tally(result.regions, result.shape, pixel_size=sides, unit=unit)
        if wanted & {"overlays", "previews"}:
            from gabor_legion.report.overlay import Preview

            preview = Preview(result.regions, result.shape)
        if "geojson" in wanted:
            from gabor_legion.outlines import Outlines

            outlines = Outlines(result.shape)

        with ExitStack() as stack:
            maps = {
                kind: stack.enter_context(_label_writer(task, kind, highest))
                for kind, highest in [("labels", len(texture) - 1), ("classes", int(texture.max()))]
                if kind in wanted
            }
            for window, labels in result.tiles():
                for kind, writer in maps.items():
                    writer.add(window, labels if kind == "labels" else texture.take(labels))
                if tally:
                    tally.add(window, labels)
                if outlines:
                    outlines.add(window, labels)
                if preview:
                    preview.add(window, labels, *source.read(window))

        if preview and "overlays" in wanted:
            _save(preview.overlay(), task.path("overlays"))
        if tally is None:
            return
        measured = _measurements(task, source, tally)
        if preview and "previews" in wanted:
            from gabor_legion.report.card import draw_card

            _save(draw_card(preview, source, measured), task.path("previews"))
        if outlines:
            self._write_outlines(task, outlines, measured)

    def _write_outlines(self, task: Task, outlines: Outlines, measured: Measurements) -> None:
        from gabor_legion.io.geojson import write_geojson
        from gabor_legion.report.palette import colours

        place = task.page.georeference
        with task.path("geojson").open("w", encoding="utf-8") as stream:
            write_geojson(
                stream,
                outlines,
                measured,
                colours=colours,
                class_names=self.class_names,
                transform=place.transform if place else None,
                epsg=place.epsg if place else None,
            )


def _label_writer(task: Task, kind: str, highest: int) -> LabelWriter:
    path = task.path(kind)
    if path.suffix == ".png" and not fits_png(task.page, highest):
        log.warning("%s: PNG cannot hold its %s, so they are saved as TIFF.", task.name, kind)
        path = task.path(kind, ".tif")
    return LabelWriter(path, task.page, highest)


def _measurements(task: Task, source: Page | InMemory, tally: Any) -> Measurements:
    import msgspec

    from gabor_legion.summary import summarise

    measured = tally.result(task.name, summarise(source))
    if "measurements" in task.wanted:
        task.path("measurements").write_bytes(msgspec.msgpack.encode(measured))
    return measured


def _write_firing(task: Task, firing: Firing) -> None:
    if not task.wanted.keys() & {"phases", "snapshots", "animation"}:
        return
    from gabor_legion.report import phases

    if "phases" in task.wanted:
        _save(phases.phase_sheet(firing), task.path("phases"))
    if "snapshots" in task.wanted:
        np.savez_compressed(task.path("snapshots"), allow_pickle=False, **phases.snapshots(firing))
    if "animation" in task.wanted:
        first, *rest = phases.animation(firing)
        _save(first, task.path("animation"), append_images=rest, duration=_FRAME_MILLISECONDS)


def _save(picture: Image.Image, path: Path, **options: Any) -> None:
    """Encoded in memory, because Pillow does not notice a write that falls short."""
    formats: dict[str, dict[str, Any]] = {
        ".png": {"format": "png", "compress_level": 1},
        ".jpg": {"format": "jpeg", "quality": 85},
        ".gif": {"format": "gif", "save_all": True, "loop": 0},
    }
    encoded = io.BytesIO()
    picture.save(encoded, **formats[path.suffix], **options)
    path.write_bytes(encoded.getbuffer())
