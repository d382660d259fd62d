"""Segment one picture, and write the outputs that are wanted of it."""

import io
import logging
from contextlib import ExitStack
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from gabor_legion.arrays.sources import Source
from gabor_legion.arrays.windows import windows
from gabor_legion.batch.job import Output, Task
from gabor_legion.batch.progress import progress
from gabor_legion.batch.record import STATE
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.io.geojson import write_geojson
from gabor_legion.io.writing import LabelWriter, fits_png
from gabor_legion.legion import Firing
from gabor_legion.measure.outlines import Outlines
from gabor_legion.measure.regions import Measurements, Tally
from gabor_legion.measure.summary import summarise
from gabor_legion.pipeline import TiledSegmentation, segment, segment_tiles
from gabor_legion.report import phases
from gabor_legion.report.card import draw_card
from gabor_legion.report.overlay import LARGEST_SIDE, Preview
from gabor_legion.report.palette import colours
from gabor_legion.result import Segmentation

log = logging.getLogger(__name__)

_FRAME_MILLISECONDS = 60
_TILED_OVERLAY_SIDE = 2048
"""A larger one would take more memory than the tiles do."""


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


def class_names(model: ClassModel | None) -> list[str] | None:
    """None if each picture has classes of its own."""
    return None if model is None else [*model.names, "unknown"]


def segment_image(task: Task, config: Config, model: ClassModel | None = None) -> None:
    """The work of `segment` on one picture."""
    source = task.source()
    result: Segmentation | TiledSegmentation
    if task.tile_size is None:
        pixels, mask = source.read(np.s_[:, :])
        result = segment(pixels, config, mask=mask, model=model)
    else:
        result = segment_tiles(source, config, model=model, tile_size=task.tile_size, map=task.map)
    _write_regions(task, source, result, class_names(model))
    _write_firing(task, result.firing, result.regions.texture)


def _write_regions(
    task: Task, source: Source, result: Segmentation | TiledSegmentation, names: list[str] | None
) -> None:
    """Walk the tiles once, since a large picture computes them on the way."""
    wanted, texture = task.wanted.keys(), result.regions.texture
    tally = preview = outlines = None
    if wanted & {"measurements", "previews", "geojson"}:
        size = task.page.pixel_size
        sides, unit = ((size.x, size.y), size.unit) if size else (None, None)
        tally = Tally(result.regions, result.shape, pixel_size=sides, unit=unit)
    if wanted & {"overlays", "previews"}:
        side = _TILED_OVERLAY_SIDE if task.tile_size else LARGEST_SIDE
        preview = Preview(result.regions, result.shape, side=side)
    if "geojson" in wanted:
        outlines = Outlines(result.shape)

    with ExitStack() as stack:
        maps = {
            kind: stack.enter_context(_label_writer(task, kind, highest))
            for kind, highest in [("labels", len(texture) - 1), ("classes", int(texture.max()))]
            if kind in wanted
        }
        count = len(windows(result.shape, task.tile_size or max(result.shape)))
        for window, labels in progress(result.tiles(), count, f"{task.name}, writing", "tile"):
            for kind, writer in maps.items():
                writer.add(window, labels if kind == "labels" else texture.take(labels))
            for collector in filter(None, [tally, outlines]):
                collector.add(window, labels)
            if preview:
                preview.add(window, labels, *source.read(window))

    if preview and "overlays" in wanted:
        task.path("overlays").write_bytes(preview.png())
    if tally is None:
        return
    measured = tally.result(task.name, summarise(source))
    if "measurements" in wanted:
        task.path("measurements").write_bytes(msgspec.msgpack.encode(measured))
    if preview and "previews" in wanted:
        card = draw_card(preview, source, measured)
        task.path("previews").write_bytes(_encoded(card, "jpeg", quality=85))
    if outlines:
        _write_outlines(task, outlines, measured, names)


def _label_writer(task: Task, kind: str, highest: int) -> LabelWriter:
    path = task.path(kind)
    if path.suffix == ".png" and not fits_png(task.page, highest):
        log.warning("%s: PNG cannot hold its %s, so they are saved as TIFF.", task.name, kind)
        path = task.path(kind, ".tif")
    return LabelWriter(path, task.page, highest, colours if kind == "classes" else None)


def _write_outlines(
    task: Task, outlines: Outlines, measured: Measurements, names: list[str] | None
) -> None:
    place = task.page.georeference
    with task.path("geojson").open("w", encoding="utf-8") as stream:
        write_geojson(
            stream,
            outlines,
            measured,
            colours=colours,
            class_names=names,
            transform=place.transform if place else None,
            epsg=place.epsg if place else None,
        )


def _write_firing(task: Task, firing: Firing, texture: np.ndarray) -> None:
    if "phases" in task.wanted:
        phases.phase_sheet(firing, texture).save(task.path("phases"), compress_level=1)
    if "snapshots" in task.wanted:
        np.savez_compressed(task.path("snapshots"), allow_pickle=False, **phases.snapshots(firing))
    if "animation" in task.wanted:
        first, *rest = phases.animation(firing)
        film = {"save_all": True, "append_images": rest, "duration": _FRAME_MILLISECONDS, "loop": 0}
        task.path("animation").write_bytes(_encoded(first, "gif", **film))


def _encoded(picture: Image.Image, kind: str, **options: Any) -> bytes:
    """In memory, because Pillow does not notice when a write of JPEG or GIF falls short."""
    encoded = io.BytesIO()
    picture.save(encoded, kind, **options)
    return encoded.getvalue()
