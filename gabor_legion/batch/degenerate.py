"""What the user should be told of a folder's results without having to look."""

from collections import Counter

from gabor_legion.batch.names import listed
from gabor_legion.batch.record import Findings
from gabor_legion.batch.results import Run

_MOSTLY = 0.5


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
    areas = {name: findings.pixels for name, findings in _findings(run).items()}
    asked = run.settings["links"].get("classes")
    if run.class_names is None:
        short = [name for name, each in areas.items() if sum(map(bool, each)) < (asked or 0)]
        if not short:
            return []
        return [f"Fewer classes than the {asked} asked for were found in {listed(short)}."]

    names, sentences = run.class_names[:-1], []
    unknown = [
        name for name, each in areas.items() if sum(each[len(names) :]) > _MOSTLY * sum(each)
    ]
    if unknown:
        sentences.append(
            f"Most of {listed(unknown)} is unknown, which means unlike every class of the model."
        )
    present = {k for each in areas.values() for k, area in enumerate(each[: len(names)]) if area}
    if areas and len(areas) == len(run.results):
        if absent := [name for k, name in enumerate(names) if k not in present]:
            sentences.append(f"No pixel of any image was given to {listed(absent)}.")
        if run.settings.get("shared") and len(present) < (asked or 0):
            sentences.append(f"Of the {asked} classes asked for, only {len(present)} were found.")
    return sentences


def _findings(run: Run) -> dict[str, Findings]:
    """Results of release 0.1.0 have none."""
    return {each.name: each.entry.findings for each in run.results if each.entry.findings}
