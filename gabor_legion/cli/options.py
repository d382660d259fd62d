"""Options that several commands share. Each group arrives as one argument of the command."""

import logging
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from gabor_legion.errors import UsageError

Command = Callable[..., Any]

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_BYTES = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_SIDES = ("top", "bottom", "left", "right")


def _with(command: Command, *options: Callable[[Command], Command]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def verbosity(command: Command) -> Command:
    """-v and -q. They set the level of the package's log and pass nothing on."""

    def level(name: str, value: int, text: str) -> Callable[[Command], Command]:
        def apply(context: click.Context, option: click.Parameter, given: bool) -> None:
            if given:
                logging.getLogger("gabor_legion").setLevel(value)

        names = f"-{name[0]}", f"--{name}"
        return click.option(*names, is_flag=True, expose_value=False, callback=apply, help=text)

    return _with(
        command,
        level("verbose", logging.DEBUG, "Name each image as it is done."),
        level("quiet", logging.WARNING, "Print only warnings and errors."),
    )


def settings(command: Command) -> Command:
    """-c and --set, as `config_source` and `overrides`: the arguments of `load_config`."""
    return _with(
        command,
        click.option(
            "-c",
            "--config",
            "config_source",
            metavar="FILE|PRESET",
            help="A YAML file of settings, or a preset such as paper or any-angle.",
        ),
        click.option(
            "--set",
            "overrides",
            multiple=True,
            metavar="KEY=VALUE",
            help="Change one setting, such as bank.orientations=8. May be repeated.",
        ),
    )


def output(command: Command) -> Command:
    """-o and --overwrite, as `out` and `overwrite`."""
    return _with(
        command,
        click.option(
            "-o",
            "--out",
            "--output",
            "out",
            required=True,
            type=click.Path(file_okay=False, path_type=Path),
            help="The folder for the results. Run again to finish or update it.",
        ),
        click.option(
            "--overwrite",
            is_flag=True,
            help="Replace results made with other settings, and files that are in the way.",
        ),
    )


def inputs(command: Command) -> Command:
    """INPUT... and how to read it, as `selection`."""

    @wraps(command)
    def gather(**given: Any) -> Any:
        from gabor_legion.batch.inputs import Selection

        names = "paths", "mask", "invert_mask", "crop", "pixel_size", "nodata", "axes"
        return command(selection=Selection(*(given.pop(name) for name in names)), **given)

    existing = click.Path(exists=True, readable=False, path_type=Path)
    return _with(
        gather,
        click.argument("paths", metavar="INPUT...", nargs=-1, required=True, type=existing),
        click.option(
            "--mask",
            type=existing,
            help="An image that is black where there is no data and white elsewhere,"
            " or a folder with one for each input, of the same name.",
        ),
        click.option("--invert-mask", is_flag=True, help="White in the mask marks no data."),
        click.option(
            "--crop",
            type=parse_crop,
            metavar="ROWS",
            help="Trim an information bar: 64 for rows at the bottom, or by side, such as"
            " top=20,bottom=64,left=8,right=8.",
        ),
        click.option(
            "--pixel-size",
            type=parse_pixel_size,
            metavar="SIZE",
            help="A pixel's side with its unit, such as 0.5um or 10m. Overrides the file's.",
        ),
        click.option(
            "--nodata",
            type=parse_nodata,
            metavar="VALUE|none",
            help="Pixels with this value in every band have no data. With none, a map's constant"
            " collar is data.",
        ),
        click.option(
            "--axes",
            type=parse_axes,
            metavar="LETTERS",
            help="The axes of a TIFF, MRC or .npy file, such as ZYX for a stack or CYX for the"
            " channels of one picture. Overrides the file's.",
        ),
    )


def jobs(command: Command) -> Command:
    """--jobs alone, as `jobs`: None for all cores."""
    return click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Worker processes.  [default: all cores, as far as memory allows]",
    )(command)


def resources(command: Command) -> Command:
    """--jobs, --memory, --tile-size and --scheduler, as `resources`."""

    @wraps(command)
    def gather(**given: Any) -> Any:
        from gabor_legion.batch.resources import Resources

        names = "jobs", "memory", "tile_size", "scheduler"
        return command(resources=Resources(*(given.pop(name) for name in names)), **given)

    return _with(
        gather,
        jobs,
        click.option(
            "--memory",
            type=parse_bytes,
            metavar="SIZE",
            help="The most memory for the whole run, such as 4GB.  [default: 3/4 of what is free]",
        ),
        click.option(
            "--tile-size",
            type=click.IntRange(min=64),
            metavar="PIXELS",
            help="Work in square tiles of this side.  [default: only for large images]",
        ),
        click.option(
            "--scheduler",
            metavar="ADDRESS",
            help="Run on the Dask cluster at this address, such as tcp://head:8786.",
        ),
    )


def model_file(path: Path) -> Path:
    """A model is given as its file, or as the output folder that holds it."""
    from gabor_legion.batch.record import MODEL_FILE

    if not path.is_dir():
        return path
    if not (path / MODEL_FILE).exists():
        raise UsageError(
            f"{path} has no {MODEL_FILE}. A run saves one if its images share their classes, as"
            " with --shared, --marks or --examples."
        )
    return path / MODEL_FILE


def parse_axes(text: str) -> str:
    """Y for rows, X for columns, C for channels, and Z or T for the pages of a stack."""
    axes = text.strip().upper()
    if len(set(axes)) < len(axes) or not set("YX") <= set(axes) <= set("TZCYX"):
        raise ValueError(f"{text!r} is not like ZYX or CYX: Y, X and any of T, Z and C, once each.")
    return axes


def parse_nodata(text: str) -> float | str:
    """A number, or "none". NaN is never data, so naming it only ends the search for a collar."""
    word = text.strip().lower()
    if word in ("none", "nan"):
        return "none"
    if not re.fullmatch(rf"[-+]?{_NUMBER}", word):
        raise ValueError(f"{text!r} is neither a number nor none.")
    return float(word) if abs(float(word)) < 1e38 else "none"


def parse_bytes(text: str) -> int:
    """Bytes from 512M, 1.5GB or 2 GiB. The prefixes count in 1024s."""
    match = re.fullmatch(rf"({_NUMBER})\s*([kmgt])(?:i?b)?", text.strip().lower())
    if match is None or not 0 < float(match[1]) < 2**40:
        raise ValueError(f"{text!r} is not an amount with a unit, such as 4GB or 800MB.")
    return int(float(match[1]) * _BYTES[match[2]])


def parse_crop(text: str) -> dict[str, int]:
    """Pixels to trim, by side."""
    sides: dict[str, int] = {}
    for part in text.split(","):
        match = re.fullmatch(rf"(?:({'|'.join(_SIDES)})[=:])?(\d+)(?:px)?", part.strip().lower())
        if match is None or (match[1] or "bottom") in sides:
            raise ValueError(f"{text!r} is not like 64 or top=20,bottom=64.")
        sides[match[1] or "bottom"] = int(match[2])
    return sides


def parse_pixel_size(text: str) -> Any:
    """A `PixelSize` from 0.5um, or from 0.5x0.8um for width and height."""
    from gabor_legion.io.calibration import METRES, PixelSize, unit_symbol

    match = re.fullmatch(rf"({_NUMBER})(?:\s*x\s*({_NUMBER}))?\s*(\D+)", text.strip())
    if match and (unit := unit_symbol(match[3])):
        size = PixelSize(float(match[1]), float(match[2] or match[1]), unit)
        if size.is_valid:
            return size
    raise ValueError(f"{text!r} is not a length such as 0.5um. The units are {', '.join(METRES)}.")
