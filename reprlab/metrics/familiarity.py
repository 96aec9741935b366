"""How near a text lies to what a model has seen: its cosine with the nearest small cluster of known rows.

A model keeps the clusters' centres and no row's own vector, from which its text could be guessed.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from reprlab.metrics.retrieval import centred, cosine_blocks, unit_rows

ROWS_PER_CLUSTER, MOST_CLUSTERS, MOST_ROWS = 4, 3000, 30_000
# The heaviest features that the centre of sparse rows keeps.
SPARSE_FEATURES = 300
# The share of ordinary rows that may be refused, and the most that the bar may be of their median score.
REFUSED_SHARE, MOST_OF_MEDIAN = 0.04, 0.6


def fit_familiarity(vectors: Any) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the arrays for `familiarity`, and each row's own familiarity as if it were new."""
    rows: Any = unit_rows(vectors)
    arrays = {} if issparse(rows) else {"centre": rows.mean(axis=0)}
    rows, count = _centred(vectors, arrays), rows.shape[0]
    seeds = np.random.default_rng(0).permutation(count)[: min(MOST_CLUSTERS, -(-count // ROWS_PER_CLUSTER))]
    owners = np.concatenate([block.argmax(axis=1) for _, block in cosine_blocks(rows, rows[seeds])])
    sizes = np.bincount(owners, minlength=len(seeds))
    sums = csr_array((np.ones(count, np.float32), (owners, np.arange(count))), (len(seeds), count)) @ rows
    sums = _heaviest(sums) if issparse(sums) else sums
    lengths, is_kept, own = np.sqrt((sums * sums).sum(axis=1)), sizes >= min(2, sizes.max()), []
    for span, cosines in cosine_blocks(rows, sums):
        # A row's cosine with its own cluster is taken without the row.
        places, mine = np.arange(len(cosines)), owners[span]
        inside = cosines[places, mine] * lengths[mine]
        cosines[places, mine] = (inside - 1) / np.sqrt((lengths[mine] ** 2 - 2 * inside + 1).clip(1e-6))
        own.append(cosines[:, is_kept].max(axis=1).clip(0, 1))
    centres: Any = unit_rows(sums[np.flatnonzero(is_kept)])
    if issparse(centres):
        arrays |= {name: getattr(centres, name) for name in ("data", "indices", "indptr")}
    else:
        arrays["clusters"] = centres.astype(np.float16)
    return arrays, np.concatenate(own)


def familiarity(vectors: Any, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return each row's cosine with the nearest cluster, from 0 to 1."""
    if "clusters" in arrays:
        centres: Any = arrays["clusters"].astype(np.float32)
    else:
        parts = tuple(arrays[name] for name in ("data", "indices", "indptr"))
        centres = csr_array(parts, (len(arrays["indptr"]) - 1, vectors.shape[1]))
    blocks = [block.max(axis=1) for _, block in cosine_blocks(_centred(vectors, arrays), centres)]
    return np.concatenate([np.zeros(0), *blocks]).clip(0, 1)


def least_familiar(scores: np.ndarray) -> float:
    """Return the score below which a text is refused, given those of ordinary texts."""
    if not len(scores):
        return 0.0
    return float(min(np.quantile(scores, REFUSED_SHARE, method="lower"), MOST_OF_MEDIAN * np.median(scores)))


def _centred(vectors: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    return centred(vectors, arrays["centre"]) if "centre" in arrays else unit_rows(vectors)


def _heaviest(rows: csr_array) -> csr_array:
    for start, end in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        if len(values := rows.data[start:end]) > SPARSE_FEATURES:
            values[np.argsort(-np.abs(values), kind="stable")[SPARSE_FEATURES:]] = 0
    rows.eliminate_zeros()
    return rows
