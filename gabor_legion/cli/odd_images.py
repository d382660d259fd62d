"""What `outliers` says about images, from their files or from images.csv."""

import logging
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from gabor_legion.cli import FAILED
from gabor_legion.cli.text import echo_json, echo_table
from gabor_legion.errors import UsageError
from gabor_legion.io.tables import Table
from gabor_legion.outliers.images import FEWEST_IMAGES, MEASURES, WHITE_LEVEL, OddImage, find_odd
from gabor_legion.outliers.tukey import QUARTILE_NAMES, Fences, Quartiles

log = logging.getLogger(__name__)


def report_folder(
    folder: Path, bias: float, quartiles: Quartiles, as_json: bool, jobs: int | None
) -> None:
    from gabor_legion.batch import Failure, Resources, Selection, find_pages, map_pages
    from gabor_legion.measure.summary import summarise

    try:
        items, failures = find_pages(Selection((folder,)))
    except UsageError as error:
        if (folder / "images.csv").is_file():
            raise UsageError(f"{folder} holds results. Give {folder / 'images.csv'}.") from error
        raise
    summaries = {}
    for item, result in map_pages(summarise, items, Resources(jobs=jobs)):
        if isinstance(result, Failure):
            failures.append(result)
        else:
            summaries[item.name] = result
    names = sorted(summaries)
    fences, odd = _compare([summaries[name] for name in names], bias, quartiles)
    if as_json:
        echo_json(
            {
                "ranking": [_as_json(names[image.index], image) for image in odd],
                "fences": {measure: asdict(limits) for measure, limits in fences.items()},
                "quartiles": quartiles,
                "images": len(names),
                "failures": {failure.name: failure.cause for failure in failures},
            }
        )
    elif names:
        _print(names, fences, odd, quartiles)
    if failures:
        sys.exit(FAILED)


def report_summaries(table: Table, bias: float, quartiles: Quartiles) -> None:
    """The ranking that the folder itself would get."""
    columns = {name: table.values(name) for name in (*MEASURES, WHITE_LEVEL) if name in table.names}
    summaries = [
        {name: values[row] for name, values in columns.items()} for row in range(len(table))
    ]
    _print(table.cells("image"), *_compare(summaries, bias, quartiles), quartiles)
    log.info("To fence any other column, such as a class's share, name it with --column.")


def _compare(
    summaries: Sequence[Mapping[str, float]], bias: float, quartiles: Quartiles
) -> tuple[dict[str, Fences], list[OddImage]]:
    if len(summaries) < FEWEST_IMAGES:
        log.warning("With fewer than %d images, an odd one may go unnoticed.", FEWEST_IMAGES)
    return find_odd(summaries, bias, quartiles)


def _as_json(name: str, image: OddImage) -> Mapping[str, object]:
    findings = [asdict(finding) for finding in image.findings]
    return {"image": name, "score": image.score, "reason": image.reason, "findings": findings}


def _print(
    names: Sequence[str], fences: dict[str, Fences], odd: list[OddImage], quartiles: Quartiles
) -> None:
    click.echo(f"Odd images: {len(odd)} of {len(names)}.")
    rows = [
        [
            str(rank),
            names[image.index],
            f"{round(image.score, 1):g}",
            image.reason,
            _evidence(image),
        ]
        for rank, image in enumerate(odd, 1)
    ]
    if rows:
        echo_table([["rank", "image", "score", "reason", "outside the fences"], *rows], "><><<")
        if odd[-1].score < 1:
            click.echo("An image with a score below 1 is only a little unusual.")
    click.echo()
    rows = [
        [measure, *(f"{value:.4g}" for value in asdict(limits).values())]
        for measure, limits in fences.items()
    ]
    echo_table([["measure", "Q1", "Q3", "lower", "upper", "bias"], *rows], "<>>>>>")
    click.echo(f"Quartiles are {QUARTILE_NAMES[quartiles]}.")


def _evidence(image: OddImage) -> str:
    return ", ".join(
        f"{f.measure} {f.value:.3g} {'<' if f.value < f.fence else '>'} {f.fence:.3g}"
        for f in image.findings[:2]
    )
