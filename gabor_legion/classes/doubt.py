from typing import Any
import numpy as np


def estimate_doubt(features: Any, classes: Any, prediction: Any) -> float:
    return float(1 - np.average(prediction.pieces.certainty, weights=prediction.pieces.area))
