"""The pixels that the labels of two maps share, and which label stands for which."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

Matching = Mapping[Hashable, Hashable]
"""For each true value, the label that stands for it, if any does."""


@dataclass(frozen=True)
class Overlap:
    """A contingency table, with a row for each true value and a column for each label."""

    table: sparse.csr_array
    truths: list[Hashable]
    labels: list[Hashable]

    @classmethod
    def of(cls, labels: np.ndarray, truth: np.ndarray) -> Self:
        """Both have the same shape, and at least one pixel."""
        labels, truth = labels.ravel(), truth.ravel()
        # Runs of one pair of labels are far fewer than pixels, and sorting them is the main cost.
        changes = (labels[1:] != labels[:-1]) | (truth[1:] != truth[:-1])
        starts = np.flatnonzero(np.r_[True, changes])
        true_values, rows = np.unique(truth[starts], return_inverse=True)
        values, columns = np.unique(labels[starts], return_inverse=True)
        lengths = np.diff(starts, append=labels.size).astype(float)
        return cls(
            sparse.csr_array((lengths, (rows, columns))), true_values.tolist(), values.tolist()
        )

    @classmethod
    def pooled(cls, overlaps: Sequence[Self]) -> Self:
        """The table of all the maps together."""
        truths = _places(value for each in overlaps for value in each.truths)
        labels = _places(value for each in overlaps for value in each.labels)
        parts = []
        for each in overlaps:
            table = each.table.tocoo()
            rows = np.take([truths[value] for value in each.truths], table.row)
            columns = np.take([labels[value] for value in each.labels], table.col)
            parts.append((table.data, rows, columns))
        pixels, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        return cls(sparse.csr_array((pixels, (rows, columns))), list(truths), list(labels))

    def best_matching(self) -> Matching:
        """The one-to-one matching that gathers the most pixels. Partners always overlap."""
        # The solver needs a perfect matching, and is quick only on a square graph. So each row and
        # column gets a stand-in, which takes it if it stays single or else pairs with its
        # partner's. All weights are raised by one, since zero would mean no edge.
        single_rows, single_columns = (sparse.eye_array(count) for count in self.table.shape)
        edges = self.table.sign()
        blocks = [[self.table + edges, single_rows], [single_columns, edges.T]]
        graph = sparse.block_array(blocks, format="csr")
        partners = min_weight_full_bipartite_matching(graph, maximize=True)[1].tolist()
        pairs = zip(self.truths, partners, strict=False)
        return {value: self.labels[column] for value, column in pairs if column < len(self.labels)}

    def sizes(self, matching: Matching) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each true value: its pixels, those of its partner, and those that they share."""
        places = _places(self.labels)
        columns = np.array([places.get(matching.get(value), -1) for value in self.truths])
        paired = columns >= 0
        shared = self.table[np.arange(len(columns)), columns]
        return self.table.sum(axis=1), self.table.sum(axis=0)[columns] * paired, shared * paired


def _places(values: Iterable[Hashable]) -> dict[Hashable, int]:
    return {value: place for place, value in enumerate(dict.fromkeys(values))}
