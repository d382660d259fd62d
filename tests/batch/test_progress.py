import os
from contextlib import suppress

import pytest

from tests.commands import draw, started

termios = pytest.importorskip("termios")


def on_a_terminal(arguments):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    shown = b""
    with started(arguments, stderr=terminal) as run:
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while text := os.read(screen, 4096):
                shown += text
        os.close(screen)
        assert run.wait() == 0
    return shown.decode()


def test_a_terminal_shows_the_images_and_each_pass_over_tiles():
    draw("in/a.png", "in/b.png")
    draw("in/wide.png", side=(64, 800))
    shown = on_a_terminal("in -o out --save labels --tile-size 256")
    assert all(bar in shown for bar in ["0/3", "wide, pass 1:", "wide, writing:"])
    assert on_a_terminal("in -o quiet --save labels --tile-size 256 -q") == ""
