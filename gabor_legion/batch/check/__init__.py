"""Check a run by a sample of points: draw them, keep their answers, and estimate the shares."""

from gabor_legion.batch.check.points import (
    POINTS_FILE,
    Point,
    answers,
    draw_points,
    estimate,
    for_report,
    mark_reviewed,
    read_points,
    save_answer,
)

__all__ = [
    "POINTS_FILE",
    "Point",
    "answers",
    "draw_points",
    "estimate",
    "for_report",
    "mark_reviewed",
    "read_points",
    "save_answer",
]
