"""The paper's link (equation 7): the angle between neighbouring textons.

One link left in a border joins two regions, and the angle changes gradually across a border. So
the angle is cut at cells rather than at links: calm cells, whose textons hardly turn, are linked
to one another, and any other cell only to the neighbour that leads it down to a calm one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from gabor_legion.legion.grid import Links
from gabor_legion.legion.network import pairs

SMOOTHING = 2.0
"""Cells. Closes the gaps in a border where two gratings happen to be in phase."""

CALM_SHARES = np.linspace(0.9, 0.4, 11)
"""Without a threshold, the shares of the cells that are tried as calm, loosest first."""

MAJOR_SHARE = 0.2
"""A major group holds this share of the cells."""


def angle_links(
    textons: np.ndarray, angles: Sequence[float], *, threshold: float | None, neighbours: int
) -> Links:
    """Link a grid of textons: unit vectors or zero, shaped (channels, rows, columns).

    `angles` are the channels' orientations in degrees. `threshold` is the least similarity of a
    calm cell; None takes the loosest cut that leaves two major groups.
    """
    stimulated = np.count_nonzero(textons, axis=0) > 0
    turning = _turning(textons, angles, stimulated)
    if threshold is not None or not stimulated.any():
        return _link(turning, turning <= np.arccos(threshold or 0), stimulated, neighbours)

    def cut_at(share: float) -> Links:
        calm = turning <= np.quantile(turning[stimulated], share)
        return _link(turning, calm, stimulated, neighbours)

    for links in map(cut_at, CALM_SHARES):
        sizes = np.bincount(links.components()[stimulated.ravel()])
        if np.count_nonzero(sizes >= MAJOR_SHARE * sizes.sum()) >= 2:
            return links
    return cut_at(np.median(CALM_SHARES))


def similarity(these: np.ndarray, those: np.ndarray, angles: Sequence[float]) -> np.ndarray:
    """|sum_c t_c conj(u_c)| for unit textons, channels first: the cosine of their angle.

    Filters at 0 and 135 degrees see one grating as waves that run opposite ways. A filter turned
    by 180 degrees gives the conjugate, so each is turned to face the way of the strongest.
    """
    products = these * those.conj()
    if np.iscomplexobj(products):
        opposed = np.cos(np.radians(np.subtract.outer(angles, angles))) < -1e-6
        products.imag[opposed[:, np.abs(these).argmax(axis=0)]] *= -1
    return np.abs(products.sum(axis=0, dtype=np.result_type(products, float)))


def _turning(textons: np.ndarray, angles: Sequence[float], stimulated: np.ndarray) -> np.ndarray:
    """Each cell's widest angle to one of its four neighbours, in radians; infinite if empty."""
    widest = np.zeros(stimulated.shape)
    for here, there in pairs(4):
        cosine = similarity(textons[:, *here], textons[:, *there], angles)
        angle = np.arccos(np.minimum(cosine, 1)) * (stimulated[here] & stimulated[there])
        for end in (here, there):
            np.maximum(widest[end], angle, out=widest[end])
    return np.where(stimulated, gaussian_filter(widest, SMOOTHING), np.inf)


def _link(turning: np.ndarray, calm: np.ndarray, stimulated: np.ndarray, neighbours: int) -> Links:
    cells = np.arange(turning.size).reshape(turning.shape)
    downhill, lowest = cells.copy(), turning.copy()
    for one, other in pairs(neighbours):
        for here, there in (one, other), (other, one):
            lower = (turning[there] < lowest[here]) & ~calm[here]
            np.copyto(downhill[here], cells[there], where=lower)
            np.copyto(lowest[here], turning[there], where=lower)

    bottom = downhill.ravel()
    while not np.array_equal(further := bottom[bottom], bottom):
        bottom = further
    drains = calm.ravel()[bottom].reshape(calm.shape)

    linked = np.zeros((neighbours // 2, *calm.shape), bool)
    for plane, (here, there) in zip(linked, pairs(neighbours), strict=True):
        follows = (downhill[here] == cells[there]) | (downhill[there] == cells[here])
        plane[here] = (calm[here] & calm[there]) | (follows & drains[here])
    return Links(linked, stimulated)
