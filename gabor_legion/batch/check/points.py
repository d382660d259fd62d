"""What the command, the viewer and the report do with a folder's points."""

from dataclasses import dataclass, replace

from filelock import FileLock

from gabor_legion.batch.check.design import Design
from gabor_legion.batch.check.maps import Maps
from gabor_legion.batch.check.text import caveats, method
from gabor_legion.batch.check.truth import Answers, rows_by_place
from gabor_legion.batch.record import STATE
from gabor_legion.batch.results import Run
from gabor_legion.errors import GaborLegionError, UsageError
from gabor_legion.io.tables.points import PointsFile
from gabor_legion.measure.estimate import OFF_SPECIMEN, Estimate, estimate_shares

POINTS_FILE, DESIGN_FILE = "points.csv", "points.json"


class NoAnswersError(UsageError):
    """There is nothing to estimate from yet."""


@dataclass(frozen=True)
class Point:
    image: str
    row: int
    column: int
    truth: str = ""
    """One of `answers`, or empty, or else whatever the user typed."""


def answers(run: Run) -> list[str]:
    """The answer for a point that is not on the specimen, and then the name of each class."""
    return Answers(run.class_names or Maps(run).names).choices


def read_points(run: Run) -> list[Point]:
    """The points in the order of points.csv."""
    if not (run.path / POINTS_FILE).exists():
        return []
    file, design = _open(run)
    known, points = Answers(answers(run)[1:], design.former_names), []
    for place, row in rows_by_place(file, design).items():
        k = known.number(row.truth)
        typed = row.truth.encode(errors="replace").decode()
        points.append(Point(*place, typed if k is None else [*known.choices, ""][k]))
    return points


def draw_points(run: Run, count: int, seed: int = 0) -> None:
    """Add so many points to points.csv. The answers that it has stay as they are."""
    maps = Maps(run)
    with _lock(run):
        file = PointsFile.open(run.path / POINTS_FILE)
        if file.path.exists():
            design = Design.load(run.path / DESIGN_FILE)
            _follow(design, file, maps)
        else:
            design = Design.of(maps)
        listed = rows_by_place(file, design)
        design.draw(maps, count, seed)
        for point in design.points:
            if point.place not in listed:
                file.add(*point.place, maps.images[point.image].degrees_at(point.row, point.column))
        # In this order, a kill between the two leaves only points that count as unanswered.
        design.save(run.path / DESIGN_FILE)
        file.save()


def save_answer(run: Run, point: Point, truth: str) -> None:
    """Set one point's answer, or clear it with an empty one. Nothing else in the file changes."""
    known = Answers(answers(run)[1:])
    if known.number(truth) is None:
        raise UsageError(known.refusal(truth))
    with _lock(run):
        file, design = _open(run)
        rows = rows_by_place(file, design)
        if (row := rows.get((point.image, point.row, point.column))) is None:
            raise UsageError(f"{file.path} no longer has this point.")
        if not any(each.truth for each in rows.values()):
            # The first answer settles which classes the answers refer to.
            design.follow(Maps(run), any_classes=True)
            design.save(run.path / DESIGN_FILE)
        file.answer(row.line, truth)
        file.save()


def mark_reviewed(run: Run) -> None:
    """Note that the answers refer to the present classes."""
    with _lock(run):
        design = _open(run)[1]
        design.follow(Maps(run), any_classes=True)
        design.save(run.path / DESIGN_FILE)


def estimate(run: Run) -> Estimate:
    """The corrected shares and the accuracies, from the answers so far."""
    file, design = _open(run)
    maps = Maps(run)
    _follow(design, file, maps)
    truth = Answers(maps.names, design.former_names).read(file, design)
    if not (truth > OFF_SPECIMEN).any():
        raise NoAnswersError(
            f"none of the {len(truth)} points in {file.path} has a class as its answer yet."
            " Fill in the column truth, or use `gabor-legion view`."
        )
    sample = design.sample(truth)
    figures = estimate_shares(sample, maps.names, maps.areas.sum(axis=0), maps.unit)
    notes = caveats(maps, design, sample)
    return replace(figures, notes=notes, method=method(maps, design, sample, figures))


def for_report(run: Run) -> Estimate | str | None:
    """The figures, or why they are refused, or None if there are no answers."""
    try:
        return estimate(run)
    except NoAnswersError:
        return None
    except (GaborLegionError, OSError) as error:
        cause = str(error).replace(f"{run.path}/", "").replace(str(run.path), "the folder")
        return f"The checked points give no figures: {cause}"


def _open(run: Run) -> tuple[PointsFile, Design]:
    if not (run.path / POINTS_FILE).exists():
        raise NoAnswersError(f"{run.path} has no points yet. Draw some with --points 200.")
    return PointsFile.open(run.path / POINTS_FILE), Design.load(run.path / DESIGN_FILE)


def _follow(design: Design, file: PointsFile, maps: Maps) -> None:
    """While there is no answer, the classes may change freely."""
    design.follow(maps, any_classes=not any(row.truth for row in file.rows()))


def _lock(run: Run) -> FileLock:
    """The viewer and the command may both be at work on the points."""
    return FileLock(run.path / STATE / "points.lock")
