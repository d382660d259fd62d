"""The blank border of a map that was turned or clipped, and saved with no no-data value."""

from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.io.page import Page, in_all_bands, patches

NoData = float | Literal["none"] | None

_PATCH = 64
_LEAST_PIXELS = 16
"""A collar runs at least this far along the edge from a corner, and each part has this area."""
_BAND_BYTES = 2**24


def with_nodata(page: Page, nodata: NoData) -> Page:
    """The page without the value that the user names, or by default without a map's collar."""
    if nodata is None:
        return _without_collar(page)
    return page if nodata == "none" else page.without(nodata)


def _without_collar(page: Page) -> Page:
    """The page without the exactly constant areas that reach its edge, if it is a map.

    A map that says where it has no data is taken at its word.
    """
    if page.georeference is None or page.left_out:
        return page
    grid = list(patches(page, 3, _PATCH))
    corners = grid[0], grid[2][:, ::-1], grid[6][::-1], grid[8][::-1, ::-1]
    edges = [edge for each in corners for edge in (each[0], each[:, 0])]
    fills = [
        tuple(edge[0].tolist())
        for edge in edges
        if len(edge) >= _LEAST_PIXELS and (edge[:_LEAST_PIXELS] == edge[0]).all()
    ]
    if not fills:
        return page
    fill = max(fills, key=fills.count)
    # In a drawing or a map of classes, flat areas are the data.
    samples = np.concatenate(grid)
    repeats = in_all_bands(samples[:, 1:] == samples[:, :-1])[~in_all_bands(samples[:, 1:] == fill)]
    if repeats.size and repeats.mean() > 0.9:
        return page
    words = f"a constant collar of {', '.join(f'{value:g}' for value in dict.fromkeys(fill))}"
    return replace(page, collar=_Collar(page, fill), left_out=(f"{words} (see --nodata)",))


class _Collar:
    """The pixels of one value that are connected to the edge, kept as runs along the rows."""

    def __init__(self, page: Page, fill: tuple[float, ...]) -> None:
        self._page, self._fill = page, fill

    def __call__(self, window: Window) -> np.ndarray:
        rows, cols = window
        row, start, stop = self._runs[
            :, slice(*np.searchsorted(self._runs[0], [rows.start, rows.stop]))
        ]
        flips = np.zeros((rows.stop - rows.start, cols.stop - cols.start + 1), bool)
        for column in start, stop:
            at = row - rows.start, column.clip(cols.start, cols.stop) - cols.start
            np.logical_xor.at(flips, at, True)
        return np.logical_xor.accumulate(flips, axis=1)[:, :-1]

    @cached_property
    def _runs(self) -> np.ndarray:
        """The row, start and stop of each run, in row-major order."""
        height, width = self._page.shape
        row, start, stop = runs = self._all_runs()
        part = _connected(row * (width + 1) + start, row * (width + 1) + stop, width + 1)
        areas = np.bincount(part, stop - start)
        on_edge = (row == 0) | (row == height - 1) | (start == 0) | (stop == width)
        # An image that is all one value is a blank image, not a collar round nothing.
        is_collar = (
            (np.bincount(part, on_edge) > 0) & (areas >= _LEAST_PIXELS) & (areas < height * width)
        )
        return runs[:, is_collar[part]]

    def _all_runs(self) -> np.ndarray:
        page, found = self._page, []
        strip = page.raster.chunk[0]
        step = strip * max(1, _BAND_BYTES // (strip * page.shape[1] * page.bytes_per_pixel))
        for top in range(0, page.shape[0], step):
            values = np.atleast_3d(page.read(np.s_[top : top + step, :])[0])
            is_fill = in_all_bands(values == np.array(self._fill, values.dtype))
            row, column = np.nonzero(np.diff(is_fill, prepend=False, append=False))
            found.append([row[::2] + top, column[::2], column[1::2]])
        return np.concatenate(found, axis=1)


def _connected(starts: np.ndarray, stops: np.ndarray, stride: int) -> np.ndarray:
    """The connected component of each run, from positions that grow by `stride` with each row."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    # The runs that a run touches in the next row follow one another, from `first` up to `last`.
    first = np.searchsorted(stops, starts + stride, "right")
    last = np.searchsorted(starts, stops + stride)
    ends = np.cumsum(last - first)
    below = np.arange(ends[-1]) - np.repeat(ends - last, last - first)
    links = csr_array((np.ones(len(below), bool), below, [0, *ends]), shape=(len(starts),) * 2)
    return connected_components(links, directed=False)[1]
