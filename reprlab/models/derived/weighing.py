"""Choose the views' shares of a fusion on validation, and measure how much that choice flatters it there."""

from itertools import chain, product
from typing import Any

import numpy as np

from reprlab.data.corpus import TrainingData
from reprlab.data.splits import looks_like_ids
from reprlab.metrics.labels import indicator

LEVELS = (0, 1, 2, 4)
MAX_CANDIDATES = 40
MAX_INDEX, MAX_QUERIES, MIN_QUERIES = 5000, 1000, 20
RETRIEVED_FRACTION = 0.02
RIDGE = 0.3
RESAMPLES = 200
SMALLEST_SHARE = 0.02


def choose_shares(
    train: list[np.ndarray], validation: list[np.ndarray], data: TrainingData, seed: int
) -> Any:
    """Score mixtures of the views by retrieval and by a ridge classifier, and take the best sum.

    Args:
        train: Each view's training vectors, at unit length.
        validation: The same for the validation split.
        data: The splits, with their labels.
        seed: For the samples of rows.

    Returns:
        The shares and a record of the choice, or None if too few rows have labels.
    """
    rng, labels = np.random.default_rng(seed), (data.train.labels(), data.validation.labels())
    index, queries = (
        np.sort(rng.permutation(np.flatnonzero([bool(row) for row in rows]))[:limit])
        for rows, limit in zip(labels, (MAX_INDEX, MAX_QUERIES), strict=True)
    )
    if len(queries) < MIN_QUERIES or len(index) < MIN_QUERIES or len(train) == 1 or looks_like_ids(labels[0]):
        return None
    index_labels, query_labels = [labels[0][row] for row in index], [labels[1][row] for row in queries]
    classes = sorted(set(chain(*index_labels, *query_labels)))
    targets, gold = indicator(index_labels, classes), indicator(query_labels, classes)
    rows, held_out = [view[index] for view in train], [view[queries] for view in validation]
    candidates = _candidates(len(train), rng)
    scores = {
        "retrieval": _retrieval(rows, held_out, targets, gold, candidates),
        "classification": _classification(rows, held_out, targets, gold, candidates),
    }
    shares, selection = bagged_choice(candidates, scores, rng)
    shares[shares < SMALLEST_SHARE] = 0
    return shares / shares.sum(), selection


def bagged_choice(
    candidates: np.ndarray, scores: dict[str, np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return the mean of the `candidates` that win on resamples, since one winner is mostly luck.

    Args:
        candidates: A row of settings for each. The earlier wins a tie.
        scores: For each task, a row per candidate and a column per validation row.
        rng: For the resamples.

    Returns:
        The settings, and a record of the choice with how much it flatters each task.
    """
    total_scores: Any = sum(scores.values())
    drawn = rng.multinomial(count := total_scores.shape[1], np.full(count, 1 / count), RESAMPLES)
    winners = (drawn @ total_scores.T).argmax(axis=1)
    best, out_of_bag = total_scores.mean(axis=1).argmax(), drawn == 0
    # What the best candidate gains over one that was chosen without those rows (Tsamardinos et al. 2018).
    optimism = {
        task: max(0.0, float(((table[best] - table[winners]) * out_of_bag).sum() / out_of_bag.sum()))
        for task, table in scores.items()
    }
    return candidates[winners].mean(axis=0), {"candidates": len(candidates), "optimism": optimism}


def _candidates(views: int, rng: np.random.Generator) -> np.ndarray:
    """Return a row of shares for each mixture to try. Equal shares come first, and so win a tie."""
    levels = list(product(LEVELS, repeat=views)) if views <= 5 else rng.choice(LEVELS, (1000, views))
    grid = np.array([row for row in levels if any(row)], np.float32)
    grid = np.unique(grid / grid.sum(axis=1, keepdims=True), axis=0)
    fixed = np.vstack([np.full(views, 1 / views), np.eye(views)]).astype(np.float32)
    others = [row for row in rng.permutation(grid) if not np.isclose(row, fixed).all(axis=1).any()]
    return np.vstack([fixed, *others])[: max(MAX_CANDIDATES, len(fixed))]


def _retrieval(rows: list, held_out: list, targets: Any, gold: Any, candidates: np.ndarray) -> np.ndarray:
    """Return the precision of retrieval, with a row per candidate and a column per query."""
    cosines = np.stack([queries @ index.T for queries, index in zip(held_out, rows, strict=True)])
    hits = (gold @ targets.T).toarray() / gold.sum(axis=1)[:, None]
    count = max(1, int(RETRIEVED_FRACTION * hits.shape[1]))
    nearest = (np.argpartition(np.tensordot(shares, cosines, 1), -count)[:, -count:] for shares in candidates)
    return np.array([np.take_along_axis(hits, retrieved, 1).mean(axis=1) for retrieved in nearest])


def _classification(
    rows: list, held_out: list, targets: Any, gold: Any, candidates: np.ndarray
) -> np.ndarray:
    """Return whether each query is classified rightly, with a row per candidate.

    Ridge regression stands in for the probe, because one Gram matrix serves every candidate.
    """
    from scipy.linalg import solve

    joined, queries = np.hstack(rows), np.hstack(held_out)
    gram, moments, prior = joined.T @ joined, (targets.T @ joined).T, targets.mean(axis=0)
    correct = []
    for shares in candidates:
        scale = np.repeat(shares, [view.shape[1] for view in rows])
        used = np.flatnonzero(scale)
        system = gram[np.ix_(used, used)] + np.diag(RIDGE / scale[used])
        weights = solve(system, moments[used], assume_a="pos", overwrite_a=True, check_finite=False)
        correct.append(gold[np.arange(len(queries)), (queries[:, used] @ weights + prior).argmax(axis=1)])
    return np.array(correct)
