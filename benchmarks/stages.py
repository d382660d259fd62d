"""Where the time of `segment` goes on one image, by each reading and with marks.

python -m benchmarks.stages [IMAGE]

The marks are strokes on the three classes that `--classes 3` finds.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pkgutil import resolve_name
from time import perf_counter
from unittest.mock import patch

import click

from benchmarks.mosaics import Mosaic
from benchmarks.painting import strokes
from benchmarks.runs import print_table, seconds
from gabor_legion import read_image, segment

ROUNDS = 5
STAGES = {
    "normalisation": ["pipeline.image_features"],
    "textons": ["features.textons.TextonBlock._compute"],
    "tone": ["features.tone.ToneBlock._compute"],
    "features for marks": ["features.context.ContextBlock._compute"],
    "fit": ["pipeline.fit", "shared.sample_image", "shared.model_from_marks"],
    "predict": ["pipeline.predict"],
    "links and oscillators": ["legion.link_pixels", "legion.run"],
    "regions and doubt": ["pipeline.describe", "pipeline.estimate_doubt"],
}


def stage_times(work: Callable[[], object]) -> Counter[str]:
    """The seconds of each stage, without those of the stages that it calls."""
    spent, running = Counter[str](), ["the rest"]

    def timed(stage: str, function: Callable) -> Callable:
        def call(*arguments: object, **options: object) -> object:
            running.append(stage)
            start = perf_counter()
            result = function(*arguments, **options)
            took = (perf_counter() - start) / ROUNDS
            spent[running.pop()] += took
            spent[running[-1]] -= took
            return result

        return call

    work()
    with ExitStack() as patches:
        for stage, names in STAGES.items():
            for name in (f"gabor_legion.{each}" for each in names):
                patches.enter_context(patch(name, timed(stage, resolve_name(name))))
        total = sum(seconds(work) for _ in range(ROUNDS)) / ROUNDS
    spent.update({"the rest": total, "all": total})
    return spent


@click.command(help=__doc__)
@click.argument("path", metavar="[IMAGE]", required=False, type=click.Path(exists=True))
def main(path: str | None) -> None:
    work = partial(segment, read_image(path) if path else Mosaic(512).image, workers=1)
    ways = {
        "no option": work,
        "by texture": partial(work, {"links": {"by": "texture"}}),
        "by tone": partial(work, {"links": {"by": "tone"}}),
        "marks": partial(work, marks=strokes(work({"links": {"classes": 3}}).classes)),
    }
    times = [stage_times(each) for each in ways.values()]
    names = [*STAGES, "the rest", "all"]
    rows = ([name, *(f"{1000 * each[name]:.0f} ms" for each in times)] for name in names)
    print_table(["stage", *ways], rows)


if __name__ == "__main__":
    main()
