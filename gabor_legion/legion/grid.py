"""The paper's network: a grid of oscillators, each linked to some of its neighbours."""

import numpy as np

from gabor_legion.errors import UsageError
from gabor_legion.legion.network import Network, pairs


class Links(Network):
    """A grid of oscillators whose permanent weights T are each 0 or 1.

    `linked` is boolean, shaped (2 or 4, rows, columns). Its planes say whether a cell is linked to
    the one on its right, below, below right and below left. Links off the grid are ignored.
    `stimulated` is boolean, shaped (rows, columns), and defaults to every cell.
    """

    def __init__(self, linked: np.ndarray, stimulated: np.ndarray | None = None) -> None:
        linked = np.asarray(linked)
        if linked.dtype != bool or linked.ndim != 3 or len(linked) not in (2, 4):
            raise UsageError(
                f"the links are {linked.dtype} of shape {linked.shape}. "
                "Give booleans shaped (2, rows, columns) or (4, rows, columns)."
            )
        shape, neighbours = linked.shape[1:], 2 * len(linked)
        stimulated = np.ones(shape, bool) if stimulated is None else stimulated
        if np.shape(stimulated) != shape:
            raise UsageError(f"stimulated is shaped {np.shape(stimulated)}, the grid {shape}.")
        grid = np.arange(linked[0].size, dtype=np.int32).reshape(shape)
        links = [
            np.column_stack([grid[here][plane[here]], grid[there][plane[here]]])
            for plane, (here, there) in zip(linked, pairs(neighbours), strict=True)
        ]
        super().__init__(np.concatenate(links), stimulated, grid=grid, neighbours=neighbours)
