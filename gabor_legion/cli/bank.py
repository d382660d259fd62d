"""`gabor-legion bank`: show the filters."""

import logging
from pathlib import Path

import click

from gabor_legion.cli import options
from gabor_legion.errors import UsageError
from gabor_legion.io.atomic import atomic_path

log = logging.getLogger(__name__)


@click.command("bank")
@click.option(
    "-o",
    "--out",
    "--output",
    "out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write the table, the kernels and their pictures into this folder.",
)
@click.option("--overwrite", is_flag=True, help="Replace files that are in the way.")
@options.settings
@options.verbosity
def command(
    out: Path | None, overwrite: bool, config_source: str | None, overrides: tuple[str, ...]
) -> None:
    """List the Gabor filters, and draw them.

    Angles are those of the wave vector, anticlockwise: 0 answers vertical stripes. With -o it
    writes filters.csv, kernels.npz, carrier.png, envelope.png, kernel.png and coverage.png.

    \b
    Example:
      gabor-legion bank -c paper --set bank.orientations=8 -o bank/
    """
    from gabor_legion.config import load_config
    from gabor_legion.gabor import GaborBank
    from gabor_legion.report.bank import files, table

    bank = GaborBank.from_config(load_config(config_source, overrides).bank)
    if out:
        _write(out, files(bank), overwrite=overwrite)
    click.echo(table(bank))


def _write(folder: Path, contents: dict[str, bytes], *, overwrite: bool) -> None:
    for name, content in contents.items():
        path = folder / name
        if not overwrite and path.exists() and path.read_bytes() != content:
            raise UsageError(
                f"{path} is there already, and is not from this bank. "
                "Choose another folder, or replace it with --overwrite."
            )
    for name, content in contents.items():
        with atomic_path(folder / name) as draft:
            draft.write_bytes(content)
    log.info("Wrote %s to %s.", ", ".join(contents), folder)
