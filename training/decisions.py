"""How each decision's weights are fitted, and how code is run under weights that do not ship."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.classes import log_odds
from gabor_legion.classes.log_odds import Weights
from training.data import KINDS
from training.fitting import fit, logistic_loss, merge_loss, stacked
from training.merges import Round
from training.outcomes import Outcome

AllWeights = dict[str, Weights]

_MERGES = {
    "texture": {"hinges": 16, "ridge": 1.8e-4, "leaning": -0.8},
    "tone": {"hinges": 8, "ridge": 2e-3, "leaning": -0.4},
}
"""The leaning is added to the log-odds: a class has many rounds in which to merge wrongly, and
the loss guards against each, which leaves too many classes apart at the end. A weaker ridge
suits the kinds of image that were fitted on, and costs several points on any other kind."""
_OUTCOMES = {
    "first-look": {"hinges": 2, "ridge": 5e-4},
    "second-look": {"hinges": 2, "ridge": 3e-4},
    "reading": {"hinges": 2, "ridge": 6e-4},
    "doubt-texture": {"hinges": 1, "ridge": 3e-4},
    "doubt-tone": {"hinges": 0, "ridge": 1e-3},
    "doubt-model": {"hinges": 0, "ridge": 1e-4},
}


@one_blas_thread()
def fit_merges(decision: str, rounds: Sequence[Round], without: int | None = None) -> AllWeights:
    """On all the rounds, or `without` those of one fold."""
    rounds = [each for each in rounds if each.fold != without]
    emphasis = {name: getattr(kind, decision) for name, kind in KINDS.items()}
    return {decision: fit(stacked(rounds), merge_loss(rounds, emphasis), **_MERGES[decision])}


def fit_outcomes(outcomes: Sequence[Outcome], without: int | None = None) -> AllWeights:
    weights = {}
    for decision, form in _OUTCOMES.items():
        own = [each for each in outcomes if each.decision == decision and each.fold != without]
        counts = Counter(each.kind for each in own)
        stakes = [each.stake * KINDS[each.kind].reading / counts[each.kind] for each in own]
        features = {
            name: np.array([each.features[name] for each in own]) for name in own[0].features
        }
        loss = logistic_loss(np.array([each.target for each in own], float), np.array(stakes))
        weights[decision] = fit(features, loss, **form)
    return weights


@one_blas_thread()
def under(weights: AllWeights, work: Callable[[Any], Any], argument: Any) -> Any:
    """Do some work with these weights in place of the shipped ones of the same names."""
    shipped = log_odds.shipped_weights
    with patch.object(log_odds, "shipped_weights", lambda name: weights.get(name) or shipped(name)):
        return work(argument)


def save(weights: AllWeights, folder: Path) -> None:
    """A file for each decision, with a line for each feature."""
    folder.mkdir(parents=True, exist_ok=True)
    for decision, own in weights.items():
        lines = [f" {json.dumps(feature)}: {values}" for feature, values in own.items()]
        (folder / f"{decision}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def load(folder: Path) -> AllWeights:
    return {path.stem: json.loads(path.read_bytes()) for path in folder.glob("*.json")}
