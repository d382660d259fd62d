"""The stages in order."""

import numpy as np

from gabor_legion.config import Config
from gabor_legion.paper import segment_by_angle
from gabor_legion.planes import checked
from gabor_legion.result import Segmentation


def segment(array: np.ndarray, config: Config | None = None, *, mask=None, model=None) -> Segmentation:
    config = config or Config()
    pixels, mask = checked(array, mask)
    return segment_by_angle(pixels.mean(axis=2), mask, config)
