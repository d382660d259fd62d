"""The `gabor-legion` command: its subcommands, its messages and its exit codes."""

import atexit
import gc
import logging
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from gabor_legion.errors import GaborLegionError, UsageError

COMMANDS = ("segment", "view", "check", "model", "filter", "bank", "outliers", "score")
FAILED, WRONG_CALL, INTERRUPTED = 1, 2, 130


class _Commands(click.Group):
    """Loads a subcommand when it is needed, and turns errors into a message and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # Click suggests only commands that are loaded.
            raise click.NoSuchCommand(error.command_name, possibilities=COMMANDS, ctx=ctx) from None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The command as a process of its own. A caller that lives on uses `main`."""
        codes: list[int] = []
        atexit.register(_end_at_once, codes)  # It runs after those that libraries register later.
        try:
            return self.main(*args, **kwargs)
        except SystemExit as end:
            codes += [end.code] if isinstance(end.code, int) else []
            raise

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # The work is spread over processes, and BLAS reads these once, when numpy is imported.
        for library in ("OPENBLAS", "MKL", "OMP"):
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")
        # Searching the objects that numba makes at import for garbage takes as long as an image.
        gc.set_threshold(1_000_000)
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly, as `| head` expects.
        except (GaborLegionError, OSError, MemoryError) as error:
            click.echo(f"Error: {str(error) or 'out of memory'}", err=True)
            ctx.exit(WRONG_CALL if isinstance(error, UsageError) else FAILED)
        except KeyboardInterrupt:
            click.echo("\nInterrupted. The same command finishes the rest.", err=True)
            ctx.exit(INTERRUPTED)


def _end_at_once(codes: list[int]) -> None:
    """Taking numba's modules apart would add a tenth to a run. Every file is closed by now."""
    # Python deals with a stream that is missing or cannot be flushed, as it ends in its own way.
    with suppress(OSError, AttributeError):
        for code in codes:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)


class _Messages(logging.Handler):
    """Prints to standard error, over the progress bar if there is one."""

    _latest = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = self.format(record)
        if message != self._latest:  # Several workers may have the same thing to say.
            click.echo(("\r\x1b[K" if sys.stderr.isatty() else "") + message, err=True)
        self._latest = message


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gabor-legion", prog_name="gabor-legion")
def main() -> None:
    """Split images into regions of like tone or texture, with Gabor filters and LEGION oscillators.

    \b
    Example:
      gabor-legion segment micrographs/ -o results/

    \b
    Shell completion (also zsh_source and fish_source):
      eval "$(_GABOR_LEGION_COMPLETE=bash_source gabor-legion)"
    """
    log = logging.getLogger("gabor_legion")
    log.handlers = [_Messages()]
    log.setLevel(logging.INFO)
    # Decoders remark on harmless quirks without naming the file; what matters is raised.
    for decoder in ("tifffile", "imagecodecs"):
        logging.getLogger(decoder).setLevel(logging.CRITICAL)
