"""What the user should be told of a folder's results without having to look."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gabor_legion.batch.names import listed
from gabor_legion.batch.record import Findings
from gabor_legion.batch.results import Run

_MOSTLY = 0.5
_RIM = 1.1
"""A class whose area is at most this many times that of its marks was not found elsewhere."""


def split_by(run: Run) -> str | None:
    """Whether tone or texture told the classes apart, unless they were taught."""
    found = Counter(findings.by for findings in _findings(run).values())
    del found["marks"]
    if len(found) <= 1:
        return next(iter(found), None)
    return ", ".join(
        f"{by} ({count} image{'s' * (count > 1)})" for by, count in found.most_common()
    )


def warnings(run: Run) -> list[str]:
    """A sentence for each way in which the results are degenerate."""
    findings, asked = _findings(run), run.settings["links"].get("classes") or 0
    if run.class_names is None:
        short = [name for name, each in findings.items() if sum(map(bool, each.pixels)) < asked]
        return _about(short, f"Fewer classes than the {asked} asked for were found in {{}}.")

    names = run.class_names[:-1]
    unknown = [
        name
        for name, each in findings.items()
        if sum(each.pixels[len(names) :]) > _MOSTLY * sum(each.pixels)
    ]
    sentences = _about(
        unknown, "Most of {} is unknown, which means unlike every class of the model."
    )
    if not findings or len(findings) < len(run.results):
        return sentences
    areas = _totals(each.pixels for each in findings.values())
    found = sum(bool(areas[k]) for k in range(len(names)))
    if run.settings.get("shared") and found < asked:
        sentences.append(f"Of the {asked} classes asked for, the images have only {found}.")
    # Numbers that the marks leave out are classes only in name.
    is_taught = [
        not run.settings.get("marks") or name != f"class {k}" for k, name in enumerate(names, 1)
    ]
    absent = [name for k, name in enumerate(names) if is_taught[k] and not areas[k]]
    sentences += _about(absent, "No pixel of any image was given to {}.")
    marked = _totals(each.marked for each in findings.values())
    if marked.total() < _MOSTLY * areas.total():
        confined = [name for k, name in enumerate(names) if 0 < areas[k] <= _RIM * marked[k]]
        sentences += _about(confined, "Hardly any pixel beyond the marks was given to {}.")
    return sentences


def _about(names: Sequence[str], sentence: str) -> list[str]:
    return [sentence.format(listed(names))] if names else []


def _totals(areas: Iterable[Sequence[int]]) -> Counter[int]:
    """By the index of the class, the sum over the images."""
    totals: Counter[int] = Counter()
    for each in areas:
        totals.update(dict(enumerate(each)))
    return totals


def _findings(run: Run) -> dict[str, Findings]:
    """Results of release 0.1.0 have none."""
    return {each.name: each.entry.findings for each in run.results if each.entry.findings}
