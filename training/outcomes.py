"""How well each reading does on an image, for the classifiers that choose one and that doubt it."""

from typing import NamedTuple

import numpy as np

from gabor_legion import shared
from gabor_legion.arrays.sources import ArraySource, checked
from gabor_legion.classes import reading, reading_features
from gabor_legion.classes.doubt import doubt_features
from gabor_legion.classes.predict import predict
from gabor_legion.classes.reading_features import Scalars
from gabor_legion.config import Config
from gabor_legion.features.image import ImageFeatures, image_features
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.measure.score import score
from training.data import Draw, Example, labelled
from training.strokes import draw_strokes

_MARGIN = 0.04
"""Tone must be better by this much. Where it is wrong it scatters specks, which the score hides."""
_TOLD_SHARE = 0.4
"""In so many of the views the count of classes is given."""


class Outcome(NamedTuple):
    """One image under one reading."""

    kind: str
    fold: int
    decision: str
    """The name of the weights that these features are for."""
    features: Scalars
    target: float
    """From 0 to 1: whether tone is better, or the share of the pixels that are wrong."""
    stake: float = 1


def reading_outcomes(draw: Draw) -> list[Outcome]:
    example, rng = draw.example()
    config = example.config
    if example.count > 1 and rng.random() < _TOLD_SHARE:
        config = config.with_classes(example.count)
    features = image_features(ArraySource(*checked(example.image, None)), config)
    toned, textured = reading.by_tone(features), reading.by_texture(features, flats=True)
    (tone, of_tone), (texture, of_texture) = (
        _judged(example, features, r) for r in (toned, textured)
    )
    first_look = reading_features.of_image(features)
    second_look = first_look | reading_features.of_textures(textured.textures.statistics)
    last_look = second_look | reading_features.of_tones(toned.tones.statistics)
    gain = tone - texture - _MARGIN
    return [
        Outcome(example.kind, example.fold, "first-look", first_look, gain > 0, abs(gain)),
        Outcome(example.kind, example.fold, "second-look", second_look, gain > 0, abs(gain)),
        Outcome(example.kind, example.fold, "reading", last_look, gain > 0, abs(gain)),
        # Doubt is only asked of a reading that might be chosen.
        of_tone._replace(stake=1 if gain > -0.1 else 0.1),
        of_texture._replace(stake=1 if gain < 0.1 else 0.1),
    ]


def marks_outcomes(draw: Draw) -> list[Outcome]:
    """Every image of a real set, under classes that fresh strokes have taught."""
    examples = [each for each in labelled(draw.data, draw.real) if each.kind == draw.kind]
    sources, config = [ArraySource(*checked(each.image, None)) for each in examples], Config()
    strokes = draw_strokes([e.truth + 1 for e in examples], np.random.default_rng(draw.seed))
    marks = [ArraySource(each[..., None]) for each in strokes]
    common = Normalisation.common([Normalisation.of(each, None) for each in sources])
    samples = [
        shared.sample_image(source, config, common, painted, images=len(sources))
        for source, painted in zip(sources, marks, strict=True)
    ]
    names = [f"class {k + 1}" for k in range(max(each.max() for each in strokes))]
    model, outcomes = shared.model_from_marks(samples, names, config, common), []
    for example, source, painted in zip(examples, sources, marks, strict=True):
        features = image_features(source, config, common)
        prediction = predict(features, model, painted)
        wrong = np.mean((prediction.classes != example.truth + 1)[example.truth >= 0])
        decision, values = doubt_features(features, model, prediction)
        outcomes.append(Outcome(example.kind, example.fold, decision, values, wrong))
    return outcomes


def _judged(
    example: Example, features: ImageFeatures, found: reading.Reading
) -> tuple[float, Outcome]:
    """The mean of CO and mIoU as a fraction, and what doubt learns from."""
    prediction = predict(features, found)
    truth = example.truth + 1
    marks = score(prediction.classes[::2, ::2], truth[::2, ::2], ignore=0)
    decision, values = doubt_features(features, found, prediction)
    outcome = Outcome(example.kind, example.fold, decision, values, 1 - marks.co / 100)
    return (marks.co + marks.miou) / 200, outcome
