"""The files for a folder as a whole: the two tables and the report."""

from pathlib import Path
from typing import Any, TextIO

from msgspec.structs import replace

from gabor_legion.batch import degenerate
from gabor_legion.batch.folder import OutputFolder
from gabor_legion.batch.names import listed
from gabor_legion.batch.record import MODEL_FILE
from gabor_legion.batch.results import Run
from gabor_legion.batch.search import absolute
from gabor_legion.config import dump_config
from gabor_legion.io.tables.results import write_images, write_regions

REPORT = "report.html"
_NOT_LINKED = {"previews", "measurements"}


def rewrite_report(out: Path) -> None:
    """Bring a finished folder's report up to date. One that is missing or edited stays so."""
    with OutputFolder(absolute(out), "segment") as folder:
        if folder.is_ours(REPORT):
            now = folder.record.contents
            contents = replace(now, summaries=dict(now.summaries), arriving=set())
            with folder.stage_text(contents, REPORT) as stream:
                report(stream, Run(folder.record, contents))
            folder.switch(contents)


def regions_table(stream: TextIO, run: Run) -> None:
    whole = (result.measurements() for result in run.results if result.name in run.measured)
    write_regions(stream, list(run.measured.values()), run.class_names, whole)


def images_table(stream: TextIO, run: Run) -> None:
    write_images(stream, list(run.measured.values()), run.class_names)


def report(stream: TextIO, run: Run) -> None:
    from gabor_legion.report.html import Entry, write_report  # Jinja is slow to import.

    entries = (
        Entry(
            run.measured[result.name],
            result.links["previews"],
            {kind: at for kind, at in result.links.items() if kind not in _NOT_LINKED},
        )
        for result in run.results
        if result.links.keys() >= _NOT_LINKED
    )
    facts = {"Classes": _origin_of_classes(run), "Split by": degenerate.split_by(run)}
    tables = "regions.csv", "images.csv", MODEL_FILE, "config.yaml"
    write_report(
        stream,
        entries,
        failures=run.failures,
        facts={heading: fact for heading, fact in facts.items() if fact},
        settings=dump_config(run.config),
        class_names=run.class_names,
        tables=[*(at for at in tables if run.has_summary(at)), "run.json"],
        warnings=[*degenerate.warnings(run), *omissions(run, REPORT)],
        check=_checked_points(run),
    )


def omissions(run: Run, summary: str) -> list[str]:
    """A sentence, if too little was saved of some results for this summary to include them."""
    needs = _NOT_LINKED if summary == REPORT else {"measurements"}
    if lacking := [result.name for result in run.results if not result.links.keys() >= needs]:
        return [f"{summary} leaves out {listed(lacking)}, which an earlier run saved without it."]
    return []


def _checked_points(run: Run) -> Any:
    if not run.has("points.csv"):
        return None
    from gabor_legion.batch.check import for_report

    return for_report(run)


def _origin_of_classes(run: Run) -> str:
    given = {"model": "a saved model", "examples": "examples", "marks": "marks"}
    if sources := [words for option, words in given.items() if run.settings.get(option)]:
        return f"from {' and '.join(sources)}"
    return "shared by all images" if run.settings.get("shared") else "found in each image by itself"
