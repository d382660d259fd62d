"""Results for the terminal: aligned tables and JSON."""

import json
import math
from collections.abc import Sequence
from typing import Any

import click


def echo_table(rows: Sequence[Sequence[str]], alignment: str, indent: str = "") -> None:
    """`alignment` has < or > for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    form = "  ".join(f"{{:{side}{width}}}" for side, width in zip(alignment, widths, strict=False))
    click.echo("\n".join(indent + form.format(*row).rstrip() for row in cells))


def printable(text: str) -> str:
    """Text from a file, with line breaks and terminal codes spelt out."""
    return text if text.isprintable() else repr(text)[1:-1]


def echo_json(result: Any) -> None:
    click.echo(json.dumps(_strict(result), indent=2))


def _strict(value: Any) -> Any:
    """JSON has neither NaN, which becomes null, nor infinities, which become text."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
