"""How near a text lies to what a model has seen: its cosine with the nearest small cluster of known rows.

A model keeps the clusters' centres and no row's own vector, from which its text could be guessed.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from reprlab.metrics.products import RowMatrix
from reprlab.metrics.retrieval import centred, cosine_blocks, unit_rows

ROWS_PER_CLUSTER, MOST_CLUSTERS, MOST_ROWS = 4, 3000, 30_000
# The heaviest features that the centre of sparse rows keeps.
SPARSE_FEATURES = 300
# The share of ordinary rows that may be refused, and the highest threshold as a share of their median score.
REFUSED_SHARE, MOST_OF_MEDIAN = 0.04, 0.6


@dataclass(frozen=True)
class Familiarity:
    """The centres of small clusters of known rows, at unit length."""

    clusters: np.ndarray | csr_array
    # Of dense rows: their mean direction, which is taken off before cosines are.
    centre: np.ndarray | None = None
    # Of one view among several: the column at which it starts, and its share of a text's familiarity.
    start: int = 0
    share: float = 1.0

    @classmethod
    def fit(cls, vectors: Any) -> tuple["Familiarity", np.ndarray]:
        """Return the clusters of these `vectors`, and the familiarity that each would have if it were new."""
        centre = None if issparse(vectors) else unit_rows(vectors).mean(axis=0)
        rows, count = _centred(vectors, centre), vectors.shape[0]
        cluster_count = min(MOST_CLUSTERS, -(-count // ROWS_PER_CLUSTER))
        seeds = np.random.default_rng(0).permutation(count)[:cluster_count]
        nearest = np.concatenate([block.argmax(axis=1) for _, block in cosine_blocks(rows, rows[seeds])])
        sizes = np.bincount(nearest, minlength=len(seeds))
        sums = (
            csr_array((np.ones(count, np.float32), (nearest, np.arange(count))), (len(seeds), count)) @ rows
        )
        sums = _heaviest(sums) if issparse(sums) else sums
        lengths, is_kept, leave_one_out = np.sqrt((sums * sums).sum(axis=1)), sizes >= min(2, sizes.max()), []
        for span, cosines in cosine_blocks(rows, sums):
            # A row's cosine with its own cluster is taken without the row.
            places, cluster = np.arange(len(cosines)), nearest[span]
            inside = cosines[places, cluster] * lengths[cluster]
            cosines[places, cluster] = (inside - 1) / np.sqrt(
                (lengths[cluster] ** 2 - 2 * inside + 1).clip(1e-6)
            )
            leave_one_out.append(cosines[:, is_kept].max(axis=1).clip(0, 1))
        clusters: Any = unit_rows(sums[np.flatnonzero(is_kept)])
        clusters = clusters if issparse(clusters) else clusters.astype(np.float16)
        return cls(clusters, centre), np.concatenate(leave_one_out)

    @cached_property
    def _index(self) -> RowMatrix:
        return RowMatrix(unit_rows(self.clusters.astype(np.float32)))

    def of(self, vectors: Any) -> np.ndarray:
        """Return the cosine of each of `vectors` with the nearest cluster, from 0 to 1."""
        if vectors.shape[1] > self.clusters.shape[1]:
            vectors = vectors[:, self.start : self.start + self.clusters.shape[1]]
        if issparse(vectors) and self.centre is not None:
            vectors = vectors.toarray()
        blocks = cosine_blocks(_centred(vectors, self.centre), self._index)
        return np.concatenate([np.zeros(0), *(block.max(axis=1) for _, block in blocks)]).clip(0, 1)


def least_familiar(scores: np.ndarray) -> float:
    """Return the score below which a text is refused, given those of ordinary texts."""
    if not len(scores):
        return 0.0
    return float(min(np.quantile(scores, REFUSED_SHARE, method="lower"), MOST_OF_MEDIAN * np.median(scores)))


def _centred(vectors: Any, centre: np.ndarray | None) -> Any:
    return unit_rows(vectors) if centre is None else centred(vectors, centre)


def _heaviest(rows: csr_array) -> csr_array:
    for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        if len(values := rows.data[start:end]) > SPARSE_FEATURES:
            values[np.argsort(-np.abs(values), kind="stable")[SPARSE_FEATURES:]] = 0
    rows.eliminate_zeros()
    return rows
