"""What is said in words beside the figures of `check`."""

import numpy as np

from gabor_legion.batch.check.design import Design
from gabor_legion.batch.check.maps import Maps
from gabor_legion.measure.estimate import OFF_SPECIMEN, UNANSWERED, Estimate, Sample


def caveats(maps: Maps, design: Design, sample: Sample) -> list[str]:
    notes = []
    if maps.blank:
        notes.append(f"Blank frames are left out: {', '.join(maps.blank)}.")
    if maps.mixed_units:
        notes.append("The images' sizes are not in one unit, so every pixel counts the same.")
    if off := np.count_nonzero(sample.truth == OFF_SPECIMEN):
        notes.append(f"Points off the specimen: {off}. The corrected shares are of the rest.")
    if skipped := np.count_nonzero(sample.skipped()):
        notes.append(
            f"Points skipped between answers: {skipped}. The figures hold if these are like the"
            " others. Answer them if you can, with 0 for a point that is not on the specimen."
        )
    if unseen := sample.weights[sample.count(sample.truth != UNANSWERED) == 0].sum():
        notes.append(
            f"Mapped classes that cover {100 * unseen:.2g}% have no answer yet. They are taken as"
            " mapped, and the intervals allow for that."
        )
    if set(design.weights) != {maps.digest}:
        notes.append(
            "The maps have changed since points were drawn. The points keep their weights, so the"
            " corrected shares hold. The accuracies are too high if marks were put on the points."
        )
    return notes


def method(maps: Maps, design: Design, sample: Sample, figures: Estimate) -> str:
    """A paragraph for a paper."""
    images = "1 image" if len(maps.images) == 1 else f"{len(maps.images)} images"
    sentences = [
        f"We segmented {images} with gabor-legion and drew {len(design.points)} points at random,"
        " stratified by mapped class and spread evenly over each class's area.",
        f"The true class was determined at {figures.answered} of them, and"
        f" {figures.unanswered} without an answer were left out."
        if figures.unanswered
        else "The true class was determined at each of them.",
    ]
    if off := np.count_nonzero(sample.truth == OFF_SPECIMEN):
        sentences.append(f"Of these, {off} lay off the specimen, and shares refer to the rest.")
    sentences.append(
        "Shares, areas and accuracies were computed with the stratified estimator (Olofsson et al."
        " 2014, Remote Sensing of Environment 148, 42-57)."
    )
    if set(design.weights) != {maps.digest}:
        sentences.append(
            "Points that were drawn on an earlier map kept its classes as their strata (Stehman"
            " 2014, International Journal of Remote Sensing 35, 4923-4939)."
        )
    if len(design.weights) > 1:
        sentences.append("Samples from different maps were weighted by their numbers of answers.")
    sentences += [
        "The 95% confidence intervals are stratified score (Wilson) intervals with a continuity"
        " correction, and reflect sampling error only.",
        f"The overall accuracy of the map was {figures.accuracy:.1%}"
        f" ({figures.accuracy_low:.1%} to {figures.accuracy_high:.1%}).",
    ]
    return " ".join(sentences)
