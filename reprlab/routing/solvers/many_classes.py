"""Logistic regression for thousands of classes on sparse vectors, where scikit-learn runs out of memory.

A class has weights only for the features of its own rows, so there are no more weights than the rows hold.
A row is told only from the classes whose centres are nearest to it. The others count by their biases alone.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from reprlab.metrics.retrieval import unit_rows
from reprlab.routing.solvers.lbfgs import minimise_each
from reprlab.routing.solvers.one_vs_rest import penalty_shares

BLOCK_CELLS = 1 << 22
RIVALS = 128
TOLERANCE = 2e-5


class ManyClasses:
    """Sparse `rows` and their 0/1 `targets`, solved at one strength after another."""

    def __init__(self, rows: csr_array, targets: csr_array, several: bool) -> None:
        (self.count, classes), self.several = targets.shape, several
        # Where the weights lie. `solution` has them in this order, and then the biases.
        self.pattern = csr_array(abs(rows).T @ targets)
        self.pattern.sort_indices()
        self.solution = np.zeros(self.pattern.nnz + classes, np.float32)
        self.shares = penalty_shares(targets.sum(axis=0))[self.pattern.indices] if several else np.float32(1)
        self.moments = ((rows * rows).sum(axis=0) / self.count).repeat(np.diff(self.pattern.indptr))
        centres = csr_array(unit_rows(csr_array(targets.T @ rows)).T)
        step = max(1, BLOCK_CELLS // classes)
        blocks = [
            self._block(rows[start : start + step], targets[start : start + step], centres)
            for start in range(0, self.count, step)
        ]
        # For each row its rivals, whether it has each, and the matrix that takes weights to their scores.
        self.rivals, self.is_right = (np.concatenate([block[n] for block in blocks]) for n in (0, 1))
        self.scoring = vstack([block[2] for block in blocks], "csr")

    def _block(self, rows: csr_array, targets: csr_array, centres: csr_array) -> tuple[Any, ...]:
        (count, classes), width = targets.shape, min(RIVALS, targets.shape[1])
        nearness, is_right = (rows @ centres).toarray(), targets.toarray() > 0
        rivals = np.argpartition(np.where(is_right, -np.inf, -nearness), width - 1, axis=1)[:, :width]
        owners = np.arange(count).repeat(np.diff(rows.indptr))
        # The place of the weight of each entry's feature for each rival of its row, if there is one.
        keys = self.pattern.tocoo().coords[0].astype(np.int64) * classes + self.pattern.indices
        wanted = rows.indices.astype(np.int64)[:, None] * classes + rivals[owners]
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        entries, slots = np.nonzero(keys[places] == wanted)
        cells = (owners[entries] * width + slots).astype(np.int32), places[entries, slots].astype(np.int32)
        scoring = csr_array((rows.data[entries], cells), (count * width, self.pattern.nnz))
        return rivals.astype(np.int32), np.take_along_axis(is_right, rivals, 1), scoring

    def solve(self, strength: float) -> tuple[csr_array, np.ndarray, bool]:
        """Return the weights, with a column per class, the biases, and whether the search converged."""
        penalty, size = self.shares / np.float32(strength * self.count), self.pattern.nnz
        # Each weight is searched for on the scale of its own curvature, which saves most of the steps.
        curvature = 0.5 / self.pattern.shape[1]
        scale = np.full(len(self.solution), curvature**-0.5, np.float32)
        scale[:size] = (curvature * self.moments + penalty) ** -0.5

        def objective(points: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            solution = points[0] * scale
            value, gradient = self._loss(solution)
            pull = penalty * solution[:size]
            gradient[:size] += pull
            value += float(pull @ solution[:size]) / 2
            return np.array([value]), (gradient * scale)[None]

        minima, converged = minimise_each(objective, (self.solution / scale)[None], TOLERANCE)
        self.solution = minima[0] * scale
        values, bias = np.split(self.solution, [size])
        return (
            csr_array((values, self.pattern.indices, self.pattern.indptr), self.pattern.shape),
            bias,
            converged,
        )

    def _loss(self, solution: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the mean loss of the rows, without the penalty, and its gradient."""
        weights, biases = np.split(solution, [self.pattern.nnz])
        logits = (self.scoring @ weights).reshape(self.rivals.shape) + biases[self.rivals]

        def by_class(values: np.ndarray) -> np.ndarray:
            return np.bincount(
                self.rivals.ravel(), np.broadcast_to(values, logits.shape).ravel(), len(biases)
            )

        if self.several:
            others = self.count - by_class(np.ones(1))
            total = np.logaddexp(0, logits).sum(dtype=float) + others @ np.logaddexp(0, biases)
            errors, from_others = expit(logits), others * expit(biases)
        else:
            top, odds = logits.max(axis=1, keepdims=True).clip(0).astype(float), np.exp(biases.astype(float))
            # Far lower values are denormal numbers, and slow.
            errors = np.exp(np.maximum(logits - top.astype(np.float32), -50))
            rest = (odds.sum() - odds[self.rivals].sum(axis=1, keepdims=True)).clip(0)
            sums = errors.sum(axis=1, keepdims=True) + rest * np.exp(-top)
            total, shares = float((np.log(sums) + top).sum()), np.exp(-top) / sums
            errors /= sums.astype(np.float32)
            from_others = odds * (shares.sum() - by_class(shares))
        total -= logits[self.is_right].sum(dtype=float)
        errors -= self.is_right
        gradient = np.concatenate(
            [errors.ravel() @ self.scoring, by_class(errors) + from_others], dtype=np.float32
        )
        return float(total) / self.count, gradient / self.count
