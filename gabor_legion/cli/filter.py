"""`gabor-legion filter`: write each filter's response."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gabor_legion.cli import FAILED, options

if TYPE_CHECKING:
    from gabor_legion.batch import Resources, Selection


@click.command("filter")
@options.inputs
@options.output
@click.option(
    "--part",
    type=click.Choice(["magnitude", "real", "imaginary", "phase", "textons"]),
    default="magnitude",
    show_default=True,
    help="What to keep of the complex responses. Phase is in radians. Textons are each pixel's"
    " m largest magnitudes, with the others zero: choose m with --set textons.m=6.",
)
@options.settings
@options.resources
@options.verbosity
def command(
    selection: "Selection",
    out: Path,
    overwrite: bool,
    part: str,
    config_source: str | None,
    overrides: tuple[str, ...],
    resources: "Resources",
) -> None:
    """Write each Gabor filter's response to each image.

    responses/NAME.tif is a float stack with a named channel for each filter, which Fiji opens;
    sheets/NAME.png shows them side by side. The bands of an image are averaged.

    \b
    Example:
      gabor-legion filter micrographs/ -o responses/ --part textons --set textons.m=6
    """
    from gabor_legion.batch import Batch
    from gabor_legion.batch.filtering import filter_job
    from gabor_legion.config import load_config

    job, work = filter_job(load_config(config_source, overrides), part)
    with Batch(job, selection, out, resources, overwrite=overwrite) as batch:
        batch.process(work)
    if batch.failures:
        raise SystemExit(FAILED)
