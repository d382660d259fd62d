"""Connected components of a class map, within each square cell or over the whole of it.

scipy.ndimage.label takes one class at a time and knows no cells, and importing it takes longer
than a small image does.
"""

import numpy as np

from gabor_legion.arrays.jit import kernel


def connected_components(class_map: np.ndarray, neighbours: int = 4) -> np.ndarray:
    """Number the connected sets of one class from 1, in raster order, as int32. Class 0 gets 0."""
    pieces, firsts = pieces_in_cells(class_map, max(class_map.shape), neighbours)
    has_class = class_map.flat[firsts] != 0
    return (np.cumsum(has_class, dtype=np.int32) * has_class).take(pieces)


def pieces_in_cells(
    class_map: np.ndarray, cell: int, neighbours: int
) -> tuple[np.ndarray, np.ndarray]:
    """Split each cell into its connected pieces of one class. Class 0 is a class like any other.

    Returns each pixel's piece, and the raster index of each piece's first pixel. Pieces are
    numbered from 0 in the order of those pixels.
    """
    pieces = np.empty(class_map.shape, np.int32)
    firsts = _label(np.require(class_map, np.int32, ["C", "W"]), cell, neighbours == 8, pieces)
    return pieces, firsts.copy()


@kernel
def _label(classes: np.ndarray, cell: int, diagonal: bool, pieces: np.ndarray) -> np.ndarray:
    """Two-pass labelling with a union-find forest, which never looks over the edge of a cell."""
    rows, columns = classes.shape
    parent, firsts = np.empty(classes.size, np.int32), np.empty(classes.size, np.int64)
    count, opens = 0, np.zeros(columns + 1, np.bool_)
    opens[::cell] = opens[columns] = True
    for row in range(rows):
        here, above = classes[row], classes[row - 1]
        labels, labels_above = pieces[row], pieces[row - 1]
        looks_up, was_alike = row % cell > 0, True
        for column in range(columns):
            x = np.uint32(column)  # Unsigned, or numba tests every index for a minus sign.
            value = here[x]
            is_alike = looks_up and above[x] == value
            if is_alike and was_alike:  # The row above has already made any join that is due.
                labels[x] = labels_above[x]
                continue
            was_alike = is_alike
            label = labels[x - 1] if not opens[x] and here[x - 1] == value else -1
            if is_alike:
                label = _join(parent, label, labels_above[x])
            elif looks_up and diagonal:
                if not opens[x] and above[x - 1] == value:
                    label = _join(parent, label, labels_above[x - 1])
                if not opens[x + 1] and above[x + 1] == value:
                    label = _join(parent, label, labels_above[x + 1])
            if label < 0:
                label, parent[count], firsts[count] = count, count, row * columns + x
                count += 1
            labels[x] = label

    # A parent is older than its children, so one sweep gives every label its final number.
    roots = 0
    for label in range(count):
        if parent[label] == label:
            parent[label], firsts[roots] = roots, firsts[label]
            roots += 1
        else:
            parent[label] = parent[parent[label]]
    flat = pieces.reshape(-1)
    for k in range(flat.size):
        flat[k] = parent[np.uint64(flat[k])]
    return firsts[:roots]


@kernel
def _join(parent: np.ndarray, one: int, other: int) -> int:
    """Join the trees of two labels under the older root, and return it. `one` may be -1: none."""
    if one < 0:
        return other
    while parent[one] != one:
        parent[one] = parent[parent[one]]
        one = parent[one]
    while parent[other] != other:
        parent[other] = parent[parent[other]]
        other = parent[other]
    parent[max(one, other)] = min(one, other)
    return min(one, other)
