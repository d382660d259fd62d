"""A label map as its stretches of one label, which are far fewer than its pixels."""

import numpy as np


class RunLengths:
    """The stretches follow each other in raster order, and may go on into the next row."""

    def __init__(self, labels: np.ndarray) -> None:
        self._shape, flat = labels.shape, labels.ravel()
        is_edge = np.ones(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=is_edge[1:-1])
        (edges,) = is_edge.nonzero()
        self.starts, self.lengths = edges[:-1], edges[1:] - edges[:-1]
        self.labels = flat[self.starts]

    def painted(self, values: np.ndarray) -> np.ndarray:
        """The map with `values[label]` in place of each label."""
        return values[self.labels].repeat(self.lengths).reshape(self._shape)
