"""Shares and accuracies that are corrected by a checked sample of points.

The estimators are those of Olofsson et al. (2014), in the form of Stehman (2014), which lets the
strata differ from the classes of the map that is judged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gabor_legion.measure.intervals import Z, score_interval

UNANSWERED, OFF_SPECIMEN = -1, 0
"""The values of a point's truth that are no class."""


@dataclass(frozen=True)
class Sample:
    """All but `weights` have an entry for each point, in the order in which they were put."""

    weights: np.ndarray
    """Each stratum's fraction of the area."""
    stratum: np.ndarray
    mapped: np.ndarray
    truth: np.ndarray

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of the chosen points each stratum has."""
        return np.bincount(self.stratum[chosen], minlength=len(self.weights))

    def skipped(self) -> np.ndarray:
        """The points that were passed over, unlike those that were never reached."""
        answered = self.truth != UNANSWERED
        reached = np.arange(len(answered)) < np.flatnonzero(answered)[-1]
        return reached & ~answered & (self.count(answered) > 0)[self.stratum]


@dataclass(frozen=True)
class ClassEstimate:
    """Shares and accuracies are fractions. Each low and high bounds a 95% interval."""

    name: str
    mapped: float
    share: float
    low: float
    high: float
    standard_error: float
    area: float
    area_low: float
    area_high: float
    users_accuracy: float | None
    """How much of what is mapped as the class is the class."""
    producers_accuracy: float | None
    """How much of the class is mapped as it."""


@dataclass(frozen=True)
class Estimate:
    classes: dict[int, ClassEstimate]
    unit: str
    """Areas are in its square."""
    confusion: list[list[int]]
    """Counts of points: a row for each mapped class and a column for each true one."""
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    answered: int
    unanswered: int
    more_points: int
    """About how many more answers would halve the widest interval."""
    notes: list[str] = field(default_factory=list)
    method: str = ""


def estimate_shares(
    sample: Sample, names: Sequence[str], mapped_areas: np.ndarray, unit: str
) -> Estimate:
    """`mapped_areas[k]` is the mapped area of class k, whose name is `names[k - 1]`.

    At least one point must have a class as its answer.
    """
    numbers = range(1, len(names) + 1)
    answered, classed = sample.truth != UNANSWERED, sample.truth > OFF_SPECIMEN
    hits = np.array([sample.count(sample.truth == k) for k in numbers])
    # A stratum without an answer is taken as mapped, and the intervals allow it to be anything.
    unseen = (sample.count(answered) == 0)[sample.stratum]
    sizes = sample.weights / np.maximum(sample.count(answered | unseen), 1)
    point_areas = sizes[sample.stratum]
    assumed = np.bincount(sample.mapped[unseen], point_areas[unseen], len(names) + 1)[1:]
    of_area = hits @ sizes + assumed
    shares = of_area / of_area.sum()

    low, high = _bounds(sample, hits, classed)
    if (skipped := sample.skipped()).any():
        # Points are often skipped because they show no class, and more so in some strata.
        off_specimen = replace(sample, truth=np.where(skipped, OFF_SPECIMEN, sample.truth))
        lower, upper = _bounds(off_specimen, hits, classed)
        low, high = np.minimum(low, lower), np.maximum(high, upper)
    area_low, area_high = _bounds(sample, hits, answered)
    agree = sample.count(classed & (sample.truth == sample.mapped))
    (accuracy_low,), (accuracy_high,) = _bounds(sample, agree[None], classed)

    counts, matrix = np.zeros((2, len(names), len(names)))
    cells = sample.mapped[classed] - 1, sample.truth[classed] - 1
    np.add.at(counts, cells, 1)
    np.add.at(matrix, cells, point_areas[classed])
    errors = _standard_errors(sample, hits, shares) / of_area.sum()
    total = mapped_areas[1:].sum()
    classes = {
        k: ClassEstimate(
            name=names[i],
            mapped=float(mapped_areas[k] / total),
            share=float(shares[i]),
            low=float(min(low[i], shares[i])),
            high=float(max(high[i], shares[i])),
            standard_error=float(errors[i]),
            area=float(total * of_area[i]),
            area_low=float(total * min(area_low[i], of_area[i])),
            area_high=float(total * max(area_high[i], of_area[i])),
            users_accuracy=_ratio(matrix[i, i], matrix[i].sum()),
            producers_accuracy=_ratio(matrix[i, i], matrix[:, i].sum()),
        )
        for i, k in enumerate(numbers)
    }
    accuracy = float(matrix.trace() / matrix.sum())
    return Estimate(
        classes=classes,
        unit=unit,
        confusion=counts.astype(int).tolist(),
        accuracy=accuracy,
        accuracy_low=float(min(accuracy_low, accuracy)),
        accuracy_high=float(max(accuracy_high, accuracy)),
        answered=int(answered.sum()),
        unanswered=int((~answered).sum()),
        more_points=_points_to_halve(sample, hits),
    )


def _bounds(sample: Sample, hits: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `hits`, the interval of its share in the area that `counted` stands for."""
    points, answered = sample.count(counted), sample.count(sample.truth != UNANSWERED)
    unseen = sample.weights[answered == 0].sum()
    used = (points > 0) & (sample.weights > 0)
    weights, hits, points, answered = (
        x[..., used] for x in (sample.weights, hits, points, answered)
    )
    kept = points / answered
    weights = weights / (weights @ kept + unseen)
    unseen = 1 - weights @ kept
    low, high = score_interval(weights * kept, hits, points)
    # Where points lie off the specimen, the strata's weights are estimates too, with a variance
    # of their own.
    rates = hits / points
    share = rates @ (weights * kept)
    added = Z**2 * (rates - share[:, None]) ** 2 @ (weights**2 * kept * (1 - kept) / answered)
    below, above = (np.sqrt((bound - share) ** 2 + added) for bound in (low, high))
    return np.clip(share - below, 0, 1).round(10), np.clip(share + above + unseen, 0, 1).round(10)


def _standard_errors(sample: Sample, hits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of each class's area less its share of the specimen's, as a ratio estimator needs them."""
    answered = np.maximum(sample.count(sample.truth != UNANSWERED), 1)
    rates, others = hits / answered, (hits.sum(axis=0) - hits) / answered
    share = shares[:, None]
    mean = rates * (1 - share) - others * share
    variances = np.maximum(rates * (1 - share) ** 2 + others * share**2 - mean**2, 0)
    return np.sqrt(variances @ (sample.weights**2 / np.maximum(answered - 1, 1)))


def _points_to_halve(sample: Sample, hits: np.ndarray) -> int:
    """If the answers went on as they are. Three times as many, or fewer if hardly any differ."""
    points = hits.sum(axis=0)
    used = (points > 0) & (sample.weights > 0)
    factors = np.linspace(1, 5, 17)[:, None, None]
    low, high = score_interval(
        sample.weights[used], factors * hits[:, used], factors * points[used]
    )
    widest = (high - low).max(axis=1)
    factor = np.interp(-widest[0] / 2, -widest, factors.ravel())
    return int(np.ceil((factor - 1) * np.count_nonzero(sample.truth != UNANSWERED) / 10) * 10)


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
