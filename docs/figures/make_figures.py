"""Make the manual's pictures from the command's own outputs: python docs/figures/make_figures.py"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

FIGURES = Path(__file__).parent
SAMPLES = FIGURES.parents[1] / "sample_images/images"
GAP = 12


def outputs(name: str, preset: str) -> list[Image.Image]:
    """A sample, its overlay and its phase sheet."""
    with TemporaryDirectory() as out:
        arguments = ["segment", str(SAMPLES / name), "-c", preset, "-o", out, "-q"]
        subprocess.run([sys.executable, "-m", "gabor_legion", *arguments], check=True)
        paths = SAMPLES / name, Path(out, "overlays", name), Path(out, "phases", name)
        return [Image.open(path).convert("RGB") for path in paths]


def side_by_side(pictures: list[Image.Image]) -> Image.Image:
    height = pictures[-1].height
    pictures = [each.resize((each.width * height // each.height, height)) for each in pictures]
    row = Image.new("RGB", (sum(each.width + GAP for each in pictures) - GAP, height), "white")
    left = 0
    for picture in pictures:
        row.paste(picture, (left, 0))
        left += picture.width + GAP
    return row


if __name__ == "__main__":
    pictures = [*outputs("rock.png", "default")[:2], *outputs("mosaic-mixed.png", "default")[1:]]
    side_by_side(pictures).quantize(96).save(FIGURES / "overview.png", optimize=True)
    outputs("five-regions.png", "paper")[-1].quantize().save(FIGURES / "gratings.png")
