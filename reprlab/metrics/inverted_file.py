"""The rows with the largest inner product: exactly among few, and through an inverted file among many."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from reprlab.metrics.neighbours import nearest

# Exact search reads every cell for each query, which from here on takes longer than encoding the query.
EXACT_CELLS = 20_000_000
TARGET_RECALL, TUNING_QUERIES = 0.97, 300
ROWS_PER_CENTRE, ROUNDS = 30, 6


@dataclass(frozen=True)
class InvertedFile:
    """Rows in lists, each around a centre. A query reads only the lists whose centres are nearest."""

    # One list after another. `order` has each one's place as it was given, and `places` is its inverse.
    rows: np.ndarray
    order: np.ndarray
    places: np.ndarray
    centres: np.ndarray
    # Where each list begins, and where the last ends.
    edges: np.ndarray
    # How many lists a query reads.
    probes: np.ndarray

    @classmethod
    def build(cls, rows: np.ndarray, exact_cells: int | None = None) -> "InvertedFile":
        """Index `rows` of about equal length. Up to `exact_cells` numbers in all, they make one list."""
        count, rng = len(rows), np.random.default_rng(0)
        if rows.size <= (exact_cells or EXACT_CELLS):
            return cls(rows, np.arange(count), np.arange(count), rows[:1], np.array([0, count]), np.array(1))
        centres = _centres(rows[rng.permutation(count)[: ROWS_PER_CENTRE * int(count**0.5)]], int(count**0.5))
        lists = nearest(rows, centres, 1)[:, 0]
        # It reads as many lists as its own rows need in order to find their ten nearest.
        sample = rng.permutation(count)[:TUNING_QUERIES]
        ranks = np.argsort(np.argsort(-rows[sample] @ centres.T, axis=1), axis=1)
        needed = np.take_along_axis(ranks, lists[nearest(rows[sample], rows, min(10, count - 1), sample)], 1)
        order = np.argsort(lists, kind="stable")
        edges = np.searchsorted(lists[order], np.arange(len(centres) + 1))
        probes = np.array(int(np.quantile(needed, TARGET_RECALL)) + 1)
        return cls(rows[order], order, np.argsort(order), centres, edges, probes)

    def at(self, places: np.ndarray) -> np.ndarray:
        """Return the rows that were given at these `places`."""
        return self.rows[self.places[places]]

    def near(self, query: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the places and products of at `least` that many rows, from the lists nearest `query`."""
        lists = np.argsort(-(self.centres @ query))
        count = max(int(np.searchsorted(np.diff(self.edges)[lists].cumsum(), least)) + 1, int(self.probes))
        if count >= len(lists):
            return self.order, self.rows @ query
        spans = [slice(self.edges[n], self.edges[n + 1]) for n in lists[:count]]
        products = [self.rows[span] @ query for span in spans]
        return np.concatenate([self.order[span] for span in spans]), np.concatenate(products)

    def search(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the places and products of the `count` nearest rows to each of `queries`, best first."""
        count = min(count, len(self.rows))
        if len(self.centres) == 1:
            places = nearest(queries, self.rows, count)
        else:
            candidates = (self.near(query, count) for query in queries)
            places = np.array([near[largest(products, count)] for near, products in candidates])
        products = [self.at(best) @ query for best, query in zip(places, queries, strict=True)]
        return places, np.reshape(products, places.shape)


def largest(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` largest `scores`, best first."""
    best = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return best[np.argsort(-scores[best], kind="stable")]


def _centres(sample: np.ndarray, count: int) -> np.ndarray:
    """Return `count` centres, from a few rounds of spherical k-means."""
    centres, rows = sample[:count], np.arange(len(sample))
    for _ in range(ROUNDS):
        members = nearest(sample, centres, 1)[:, 0]
        sums = csr_array((np.ones(len(sample), np.float32), (members, rows)), (count, len(sample))) @ sample
        centres = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
    return centres
