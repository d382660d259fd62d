"""The `segment` job: settle the classes, segment each picture, and sum the results up."""

import logging
from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.batch import degenerate, summaries
from gabor_legion.batch.classes import Classes
from gabor_legion.batch.job import Failure, Job, Steps, Summary, Task
from gabor_legion.batch.outputs import outputs, write_outputs
from gabor_legion.batch.progress import Progress
from gabor_legion.batch.record import Findings
from gabor_legion.batch.request import Request
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.results import Run
from gabor_legion.batch.run import Batch
from gabor_legion.classes.model import ClassModel
from gabor_legion.config import Config
from gabor_legion.gabor import GaborBank
from gabor_legion.pipeline import segment_source

log = logging.getLogger(__name__)

METHOD = 2
"""Raise this with each release whose results differ from those of the one before."""

_BLOCK_BYTES = 200 * 2**20
_BYTES_PER_PIXEL = 130
_BYTES_PER_BAND = 12
_BYTES_PER_FILTER = 32
"""Only the angle link keeps every response of every pixel."""


@one_blas_thread()
def segment_folder(
    request: Request,
    out: Path,
    resources: Resources | None = None,
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> list[Failure]:
    """Do whatever `out` lacks, and return the inputs that failed."""
    classes, resources = Classes(request), resources or Resources()
    job = segment_job(request, out, classes.options())
    with Batch(
        job, request.selection, out, resources, overwrite=overwrite, progress=progress
    ) as batch:
        numbering = classes.numbering(batch)
        batch.process(partial(segment_image, request.config, numbering.model), numbering)
    _log_findings(batch.run, out)
    return batch.failures


def segment_image(config: Config, encoded_model: bytes, task: Task) -> Steps[Findings]:
    """The work on one picture: read it, segment it and write its files."""
    source, model = task.source(), _decoded(encoded_model)
    yield None
    result = segment_source(
        source, config, model=model, marks=task.item.marks, tile_size=task.tile_size, map=task.map
    )
    yield None
    return (yield from write_outputs(task, source, result, model))


def segment_job(request: Request, out: Path, class_options: Mapping[str, Any]) -> Job:
    """What the request writes, and all that its results depend on."""
    kinds, config = outputs(request.label_format), request.config

    def summary(kind: str, write: Any, needs: Collection[str] = ()) -> Summary:
        needed = {each: kinds[each] for each in ("measurements", *needs)}
        return Summary(needed, write, wanted=kind in request.save)

    per_pixel = _BYTES_PER_PIXEL
    if config.links.method == "angle":
        per_pixel += _BYTES_PER_FILTER * len(GaborBank.from_config(config.bank))
    beside_inputs = request.model, request.examples, request.marks, request.config_file
    return Job(
        command="segment",
        outputs={kind: output for kind, output in kinds.items() if kind in request.save},
        config=config,
        options={"format": request.label_format, **class_options},
        bytes_per_pixel=lambda page: per_pixel + _BYTES_PER_BAND * page.bands,
        block_bytes=_BLOCK_BYTES,
        summaries={
            "regions.csv": summary("regions", summaries.regions_table),
            "images.csv": summary("images", summaries.images_table),
            summaries.REPORT: summary("report", summaries.report, ["previews", "originals"]),
        },
        reads=[path for path in beside_inputs if path],
        method=METHOD,
        request=request.to_record(out),
    )


@lru_cache(maxsize=1)
def _decoded(model: bytes) -> ClassModel | None:
    """Always from its file's contents, so that a resumed run uses the very same numbers."""
    return ClassModel.from_json(model) if model else None


def _log_findings(run: Run, out: Path) -> None:
    if by := degenerate.split_by(run):
        log.info("Split by %s.", by)
    sentences = degenerate.warnings(run)
    for summary in filter(run.has_summary, ["regions.csv", "images.csv", summaries.REPORT]):
        sentences += summaries.omissions(run, summary)
    for sentence in sentences:
        log.warning("%s", sentence)
    if run.results and run.has_summary(summaries.REPORT):
        log.info("Open %s to see the results.", out / summaries.REPORT)
