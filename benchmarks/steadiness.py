"""The share of pixels that keep their class under changes that should not matter.

python -m benchmarks.steadiness DIR

DIR is as for `make accuracy`.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np

from benchmarks.accuracy import labelled_sets
from gabor_legion import read_image, segment
from gabor_legion.measure.score import score

CHANGES = {
    "flipped": (np.fliplr, np.fliplr),
    "a quarter turn": (np.rot90, np.rot90),
    "a tenth of the contrast": (lambda image: image / 10 + 100, np.asarray),
    "the same in 8 bits": (lambda image: np.round(image / 10 + 100).astype(np.uint8), np.asarray),
}
"""What is done to the image, and what that should do to its classes."""


def kept(path: Path) -> list[float]:
    image = read_image(path)
    before = segment(image).classes
    return [score(segment(do(image)).classes, follow(before)).co for do, follow in CHANGES.values()]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    print(f"| set | {' | '.join(CHANGES)} |\n" + "|---" * (len(CHANGES) + 1) + "|")
    with ProcessPoolExecutor() as pool:
        for name, pairs in labelled_sets(folder):
            means = np.mean([*pool.map(kept, [image for image, _ in pairs])], axis=0)
            print(f"| {name} | {' | '.join(f'{mean:.1f}' for mean in means)} |", flush=True)


if __name__ == "__main__":
    main()
