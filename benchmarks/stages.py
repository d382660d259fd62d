"""Where the time of `segment` goes: each function that the pipeline calls, on one image.

python -m benchmarks.stages [IMAGE]
"""

import cProfile
import pstats
from collections import Counter
from pathlib import Path

import click

from benchmarks.mosaics import Mosaic
from benchmarks.runs import print_table
from gabor_legion import pipeline, read_image

ROUNDS = 5


@click.command(help=__doc__)
@click.argument("path", metavar="[IMAGE]", required=False, type=click.Path(exists=True))
def main(path: str | None) -> None:
    image = read_image(path) if path else Mosaic(512).image
    pipeline.segment(image)
    with cProfile.Profile() as profile:
        for _ in range(ROUNDS):
            pipeline.segment(image)
    stats, spent = pstats.Stats(profile), Counter[str]()
    for (file, _, name), (*_, callers) in stats.stats.items():
        for (caller, _, _), (*_, seconds) in callers.items():
            if caller == pipeline.__file__ != file:
                spent[f"`{Path(file).stem}.{name}`"] += seconds / ROUNDS
    shares = ((name, time, time / spent.total()) for name, time in spent.most_common())
    rows = ((name, f"{1000 * time:.0f} ms", f"{share:.0%}") for name, time, share in shares)
    print_table(["stage", "time", "share"], (row for row in rows if row[2] != "0%"))


if __name__ == "__main__":
    main()
