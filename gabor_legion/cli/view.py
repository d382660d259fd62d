"""`gabor-legion view`: look at a run in the browser, correct it and check it."""

import logging
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path

import click

from gabor_legion.cli import FAILED, segment

log = logging.getLogger(__name__)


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

    out = Path(arguments[0]) if len(arguments) == 1 else _segment(context, arguments)
    with closing(Session(out, Resources())) as session, suppress(KeyboardInterrupt):
        server = Server(session, port)
        click.echo(server.address)
        log.info("Open this address, and keep it to yourself. Ctrl+C stops the viewer.")
        # The page shows all progress. The terminal would only repeat it for every image.
        logging.getLogger("gabor_legion").setLevel(logging.WARNING)
        if not no_browser:
            threading.Thread(
                target=webbrowser.open, args=[server.single_use_address()], daemon=True
            ).start()
        server.run()


def _segment(parent: click.Context, arguments: tuple[str, ...]) -> Path:
    """Run `segment`, and go on even if some inputs fail. Returns its output folder."""
    with segment.command.make_context("view", list(arguments), parent.parent) as context:
        try:
            segment.command.invoke(context)
        except SystemExit as stop:
            if stop.code != FAILED:
                raise
        return Path(context.params["out"])
