"""Time the viewer in Chromium, from the end of a stroke until its new classes are on the screen.

python -m benchmarks.strokes

The image has 1,024 x 1,024 pixels and five textures, and all of it is in view.
"""

import shutil
import statistics
import subprocess
import time

import click
import imageio.v3 as iio
import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.mosaics import Mosaic
from benchmarks.runs import COMMAND, print_table, run, scratch

SIDE, TEXTURES, STROKES = 1024, 5, 12
LOOKING_SECONDS = 5
"""A user looks at the image first. The viewer makes its features meanwhile."""


def settle(page: Page) -> None:
    page.wait_for_function("() => document.getElementById('stage').ariaBusy === 'false'")


def stroke_times(page: Page, classes: np.ndarray) -> list[float]:
    """Strokes of the class that the run found at their start, at seeded places."""
    settle(page)
    time.sleep(LOOKING_SECONDS)
    box = page.locator("#stage").bounding_box()
    scale = min(box["width"], box["height"]) / SIDE
    corner = (
        np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]) - scale * SIDE / 2
    )
    seconds = []
    for point in np.random.default_rng(0).integers(50, SIDE - 50, (STROKES, 2)):
        page.keyboard.press(str(classes[point[1], point[0]]))
        page.mouse.move(*(corner + scale * point))
        page.mouse.down()
        page.mouse.move(*(corner + scale * (point + 20)), steps=5)
        start = time.perf_counter()
        page.mouse.up()
        settle(page)
        seconds.append(time.perf_counter() - start)
        assert page.locator("#note, #message").all_text_contents() == ["", ""]
    return seconds


@click.command(help=__doc__)
def main() -> None:
    with scratch() as root, sync_playwright() as playwright:
        iio.imwrite(root / "mosaic.png", Mosaic(SIDE, TEXTURES).image)
        run(*COMMAND, "segment", root / "mosaic.png", "-o", root / "out", "--shared")
        words = [*COMMAND, "view", root / "out", "--no-browser"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.goto(server.stdout.readline())
                first, *rest = stroke_times(page, iio.imread(root / "out/classes/mosaic.tif"))
            finally:
                server.terminate()
    figures = first, statistics.median(rest), max(rest)
    header = ["first stroke", "median of the rest", "slowest of the rest"]
    print_table(header, [[f"{seconds:.2f} s" for seconds in figures]])


if __name__ == "__main__":
    main()
