"""Intervals and paired tests over both sources of chance: which documents were held out, and the seed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

RESAMPLES = 500
LEVEL = 0.05


@lru_cache(maxsize=4)
def bootstrap_weights(documents: int) -> np.ndarray:
    """Return how often each resample (row) draws each of `documents` documents (column).

    Every model gets the same resamples, which is what pairs their scores.
    """
    rng = np.random.default_rng(0)
    draws = (
        np.bincount(rng.integers(documents, size=documents), minlength=documents) for _ in range(RESAMPLES)
    )
    return np.array(list(draws), np.float64)


@dataclass(frozen=True)
class Scores:
    """The values that one metric takes for one run, over seeds and over resamples of the documents."""

    # One for each seed.
    values: np.ndarray
    # The figure in each resample of the documents, a row per seed; None for one that is not over documents.
    resampled: np.ndarray | None = None
    # How many documents were resampled. A group of copies counts as one.
    documents: int = 0
    # The standard error of an estimator, such as AIS.
    error: float = 0.0
    # The lowest and the highest value that the metric can take.
    limits: tuple[float, float] = (-math.inf, math.inf)

    def seed_variance(self) -> float:
        """Return the variance of the mean that is due to the seed, or 0 if there is only one.

        The noise that seeds have document by document is left out, because resampling counts that.
        """
        seeds = len(self.values)
        if seeds < 2:
            return 0.0
        noise = 0.0
        if self.resampled is not None:
            noise = float((self.resampled - self.resampled.mean(axis=0)).var(axis=1).sum()) / (seeds - 1)
        return max(float(self.values.var(ddof=1)) - noise, 0.0) / seeds


@dataclass(frozen=True)
class Interval:
    """An estimate, the two ends of its 95% interval, and its p-value."""

    value: float
    low: float
    high: float
    # Two-sided, against a true value of zero.
    p: float


def interval(scores: Scores, minus: Scores | None = None) -> Interval | None:
    """Return the 95% t interval of the mean of `scores`, or of its paired difference from `minus`.

    The result is None if nothing was repeated, neither over documents nor over seeds.
    """
    signed = [(1, scores), *([(-1, minus)] if minus else [])]
    value = sum(sign * float(part.values.mean()) for sign, part in signed)
    # Each independent variance, with its degrees of freedom.
    parts = [(part.seed_variance(), len(part.values) - 1.0) for _, part in signed]
    resampled = [sign * part.resampled.mean(axis=0) for sign, part in signed if part.resampled is not None]
    if len(resampled) == len(signed) and scores.documents > 1:
        parts.append((float(np.sum(resampled, axis=0).var()), scores.documents - 1.0))
    elif any(freedom == 0 for _, freedom in parts):
        return None
    parts += [(part.error**2, math.inf) for _, part in signed]
    variance = sum(share for share, _ in parts)
    half_width, p = 0.0, float(abs(value) < 1e-9)
    if variance > 1e-24:
        freedom = variance**2 / max(sum(share**2 / n for share, n in parts if share), 1e-300)  # Satterthwaite
        half_width = float(stdtrit(freedom, 1 - LEVEL / 2)) * variance**0.5
        p = float(2 * stdtr(freedom, -abs(value) / variance**0.5))
    least, most = scores.limits
    least, most = (least - most, most - least) if minus else (least, most)
    low, high = value - half_width, value + half_width
    if not minus and scores.documents and math.isfinite(most - least) and not least < low <= high < most:
        low, high = _wilson(value, variance, scores)
    return Interval(value, min(value, max(low, least)), max(value, min(high, most)), p)


def _wilson(value: float, variance: float, scores: Scores) -> tuple[float, float]:
    """Return Wilson's interval, for as many documents as would give this `variance`.

    Near a limit the error is lopsided, and 20 right answers of 20 do not mean that there is none.
    """
    least, span = scores.limits[0], scores.limits[1] - scores.limits[0]
    share = min(max((value - least) / span, 0.0), 1.0)
    spread = share * (1 - share)
    low, high = wilson(
        share, spread * span**2 / variance if variance > 1e-24 and spread else scores.documents
    )
    return least + span * low, least + span * high


def wilson(share: float, count: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a `share` of that `count` of documents."""
    z = float(ndtri(1 - LEVEL / 2))
    centre = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    half_width = z / (1 + z**2 / count) * math.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    return centre - half_width, centre + half_width


def holm(p_values: Sequence[float]) -> list[float]:
    """Return `p_values` under Holm's adjustment, which bounds the chance of any false finding among them."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted[np.argsort(order)].tolist()
