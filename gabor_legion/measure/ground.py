"""The area of each pixel on a map whose scale changes from place to place."""

from collections.abc import Callable

import numpy as np

from gabor_legion.arrays.sources import Window

Ground = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""At columns x and rows y: [[east per column, east per row], [north per column, north per row]]."""

_NODES = 129
"""The scale is slow to find and changes smoothly, so it is taken at so many places a side."""


class PixelAreas:
    """Interpolates on one grid for the whole map, so that any tiling gives the same areas."""

    def __init__(self, ground: Ground, shape: tuple[int, int]) -> None:
        self._nodes = [np.linspace(0, side - 1, min(side, _NODES)) for side in shape]
        y, x = np.meshgrid(*self._nodes, indexing="ij")
        self._areas = np.abs(np.linalg.det(ground(x + 0.5, y + 0.5)))

    def read(self, window: Window) -> np.ndarray:
        down, across = (
            np.array([np.interp(np.r_[span], nodes, hat) for hat in np.eye(len(nodes))])
            for span, nodes in zip(window, self._nodes, strict=True)
        )
        return down.T @ self._areas @ across
