"""`gabor-legion view`: look at a run in the browser, correct it and check it."""

import logging
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from gabor_legion.cli import FAILED, segment
from gabor_legion.errors import UsageError

_RESOURCES = "jobs", "memory", "tile_size", "scheduler"
"""The options of `segment` that also hold for Apply, and that its record does not keep."""


@click.command("view", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="OUT | INPUT... -o OUT", nargs=-1, required=True)
@click.option("--no-browser", is_flag=True, help="Only print the address, as over SSH.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="Listen on this port of 127.0.0.1.  [default: any free one]",
)
@click.pass_context
def command(
    context: click.Context, arguments: tuple[str, ...], no_browser: bool, port: int
) -> None:
    """Look at results in the browser, correct them, and check them.

    OUT is the folder of a finished run. With INPUT and -o, `segment` runs first, and takes all of
    its usual options. Marks are saved in OUT/marks as you paint. Stop with Ctrl+C.

    \b
    Examples:
      gabor-legion view out
      gabor-legion view micrographs/ -o out --shared --crop 64
      gabor-legion view out --no-browser --port 8800
    """
    from gabor_legion.batch.resources import Resources
    from gabor_legion.viewer.server import Server
    from gabor_legion.viewer.session import Session

    given: dict[str, Any] = {"out": arguments[0]}
    if len(arguments) > 1:
        given = _segment(context, arguments)
    elif Path(arguments[0]).exists() and not Path(arguments[0], "run.json").exists():
        raise UsageError(
            f"{arguments[0]} is not a folder of results. Give the folder that `segment` wrote, or"
            " add -o OUT to segment these images first."
        )
    resources = Resources(**{name: given.get(name) for name in _RESOURCES})
    # The page shows all progress. The terminal would only repeat it for every image.
    logging.getLogger("gabor_legion").setLevel(logging.WARNING)
    with closing(Session(Path(given["out"]), resources)) as session, suppress(KeyboardInterrupt):
        server = Server(session, port)
        click.echo(server.address)
        click.echo("Open this address, and keep it to yourself. Ctrl+C stops the viewer.", err=True)
        if not no_browser:
            # Some browsers do not return until they are closed.
            address = server.single_use_address()
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()


def _segment(parent: click.Context, arguments: tuple[str, ...]) -> dict[str, Any]:
    """Run `segment`, and go on even if some inputs fail. Returns the values of its options."""
    with segment.command.make_context("view", list(arguments), parent.parent) as context:
        try:
            segment.command.invoke(context)
        except SystemExit as stop:
            if stop.code != FAILED:
                raise
        return context.params
