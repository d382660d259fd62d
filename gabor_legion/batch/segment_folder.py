"""The `segment` job as a whole: the classes to share, each picture, then the tables and report."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from gabor_legion.batch.classes import MODEL_FILE, Classes
from gabor_legion.batch.inputs import Selection
from gabor_legion.batch.job import Failure, Job
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.run import Batch
from gabor_legion.batch.segment_image import class_names, outputs, segment_image
from gabor_legion.config import Config, dump_config
from gabor_legion.gabor import GaborBank
from gabor_legion.io.measurements import write_images, write_regions
from gabor_legion.measure.regions import Measurements

log = logging.getLogger(__name__)

_SUMMARIES = {"regions": "regions.csv", "images": "images.csv", "report": "report.html"}
_MADE_FROM = {
    "regions": ["measurements"],
    "images": ["measurements"],
    "report": ["measurements", "previews"],
}
_BYTES_PER_PIXEL = 100
_BYTES_PER_BAND = 12
_BYTES_PER_FILTER = 32
"""Only the angle link keeps every response of every pixel."""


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
            model = self.classes.model(batch)
            batch.process(partial(segment_image, config=self.config, model=model))
            for table, write in [("regions", write_regions), ("images", write_images)]:
                if table in self.save:
                    with batch.publish_text(_SUMMARIES[table]) as stream:
                        write(
                            stream, (each for each, _ in self._results(batch)), class_names(model)
                        )
            if "report" in self.save:
                self._write_report(batch, class_names(model))
        if "report" in self.save and any(batch.ledger.results()):
            log.info("Open %s to see them.", out / _SUMMARIES["report"])
        return batch.failures

    def _job(self, out: Path) -> Job:
        kinds = [kind for name in self.save for kind in _MADE_FROM.get(name, [name])]
        summaries = [file for name, file in _SUMMARIES.items() if name in self.save]
        per_pixel = _BYTES_PER_PIXEL
        if self.config.links.method == "angle":
            per_pixel += _BYTES_PER_FILTER * len(GaborBank.from_config(self.config.bank))
        return Job(
            command="segment",
            outputs={kind: outputs(self.label_format)[kind] for kind in kinds},
            config=self.config,
            options={"format": self.label_format, **self.classes.options()},
            bytes_per_pixel=lambda page: per_pixel + _BYTES_PER_BAND * page.bands,
            summaries=[*summaries, *self.classes.summaries(out)],
            reads=[*self.classes.reads(), *filter(None, [self.config_file])],
            joint=self.classes.shared,
        )

    def _write_report(self, batch: Batch, names: list[str] | None) -> None:
        from gabor_legion.report.html import Entry, write_report  # Jinja is slow to import.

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
                class_names=names,
                tables=[name for name in tables if batch.folder.has(name)],
            )

    def _results(self, batch: Batch) -> Iterator[tuple[Measurements, dict[str, str]]]:
        """Each result's measurements and its outputs by kind, one at a time, in order of name."""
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
