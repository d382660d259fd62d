"""The `segment` job as a whole: the classes to share, each picture, then the tables and report."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from gabor_legion.batch.classes import MODEL_FILE, Classes
from gabor_legion.batch.inputs import Selection
from gabor_legion.batch.job import Failure, Job
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.run import Batch
from gabor_legion.batch.segment_image import SegmentImage, outputs
from gabor_legion.config import Config, dump_config
from gabor_legion.errors import GaborLegionError
from gabor_legion.io.page import Page

if TYPE_CHECKING:
    from gabor_legion.measure import Measurements

_SUMMARIES = {"regions": "regions.csv", "images": "images.csv", "report": "report.html"}
_MADE_FROM = {
    "regions": ["measurements"],
    "images": ["measurements"],
    "report": ["measurements", "previews"],
}
_BYTES_PER_PIXEL = 100
_BYTES_PER_BAND = 12


@dataclass(frozen=True)
class SegmentFolder:
    """What to segment with, and what to save."""

    config: Config
    classes: Classes
    save: Collection[str]
    label_format: str = "tif"
    config_file: Path | None = None

    def run(
        self, selection: Selection, out: Path, resources: Resources, *, overwrite: bool
    ) -> list[Failure]:
        """Do whatever `out` lacks, and return the inputs that failed."""
        with Batch(self._job(out), selection, out, resources, overwrite=overwrite) as batch:
            work = SegmentImage(self.config, self.classes.model(batch))
            batch.process(work)
            self._write_summaries(batch, work.class_names)
        return batch.failures

    def _job(self, out: Path) -> Job:
        kinds = [kind for name in self.save for kind in _MADE_FROM.get(name, [name])]
        summaries = [file for name, file in _SUMMARIES.items() if name in self.save]
        return Job(
            command="segment",
            work=SegmentImage(self.config),
            outputs={kind: outputs(self.label_format)[kind] for kind in kinds},
            config=self.config,
            options={"format": self.label_format, **self.classes.options()},
            bytes_per_pixel=_bytes_per_pixel,
            summaries=[*summaries, *self.classes.summaries(out)],
            reads=[*self.classes.reads(), *filter(None, [self.config_file])],
            joint=self.classes.shared,
            warm_up=partial(_warm_up, self.config),
        )

    def _write_summaries(self, batch: Batch, class_names: list[str] | None) -> None:
        for name in ("regions", "images"):
            if name in self.save:
                from gabor_legion.io.measurements import write_images, write_regions

                write = write_regions if name == "regions" else write_images
                with batch.publish_text(_SUMMARIES[name]) as stream:
                    write(stream, (measured for measured, _ in self._results(batch)), class_names)
        if "report" in self.save:
            self._write_report(batch, class_names)

    def _write_report(self, batch: Batch, class_names: list[str] | None) -> None:
        from gabor_legion.report.html import Entry, write_report

        entries = (
            Entry(measured, files.pop("previews"), files)
            for measured, files in self._results(batch)
            if "previews" in files
        )
        tables = "regions.csv", "images.csv", MODEL_FILE, "config.yaml", "run.json"
        with batch.publish_text(_SUMMARIES["report"]) as stream:
            write_report(
                stream,
                entries,
                failures={
                    failure.name: failure.cause.encode(errors="replace").decode()
                    for failure in sorted(batch.failures, key=lambda failure: failure.name)
                },
                facts={"Classes": self.classes.description()},
                settings=dump_config(self.config),
                class_names=class_names,
                tables=[name for name in tables if batch.folder.has(name)],
            )

    def _results(self, batch: Batch) -> Iterator[tuple[Measurements, dict[str, str]]]:
        """Each result's measurements and its outputs by kind, one at a time, in order of name."""
        from gabor_legion.measure import Measurements

        kinds = outputs(self.label_format)
        for name, entry in batch.ledger.results():
            files = {
                kind: path
                for kind, output in kinds.items()
                for path in reversed(output.paths(name))
                if path in entry.files and batch.folder.has(path)
            }
            if stored := files.pop("measurements", None):
                encoded = (batch.folder.path / stored).read_bytes()
                yield msgspec.msgpack.decode(encoded, type=Measurements), files


def _bytes_per_pixel(page: Page) -> float:
    return _BYTES_PER_PIXEL + _BYTES_PER_BAND * page.bands


def _warm_up(config: Config) -> None:
    """Run every stage once, on two gratings, so that the workers inherit the compiled code."""
    from gabor_legion.pipeline import segment

    rows, cols = np.mgrid[:48, :96]
    with suppress(GaborLegionError):  # The user's own images will tell what is wrong, if anything.
        segment(np.sin(np.where(cols < 48, rows, cols), dtype=np.float32), config)
