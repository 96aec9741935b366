"""A threshold whose precision holds with a stated confidence: Learn then Test (Angelopoulos et al. 2021).

Each threshold is the hypothesis "its precision is below the target", which a binomial tail tests. They are
tested in an order that the mistakes have no part in, until one fails, so that no correction is needed.
"""

from fractions import Fraction
from math import lcm

import numpy as np
from scipy.special import betainc

CONFIDENCE = 0.9
STEPS = 100
# The share of the allowed risk that the test takes. The rest is for what it cannot see: the router in use is
# not quite the fits that were tested.
TESTED_RISK = 0.5
# The columns of a tally.
THRESHOLD, ANSWERED, WRONG, EXPECTED_WRONG = range(4)


def tally(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return a row for each of up to 100 thresholds on held-out predictions, highest first.

    It holds the threshold, how many rows reach it, how many of those are wrong, and how many their
    `confidence` expects to be.
    """
    order = np.argsort(-confidence, kind="stable")
    descending = confidence[order].astype(float)
    ends = np.flatnonzero(np.diff(descending, append=-1))
    ends = np.unique(
        ends[np.searchsorted(ends, np.linspace(0, len(order) - 1, STEPS + 1)[1:])] if len(ends) else ends
    )
    return np.column_stack(
        [descending, np.arange(1, len(order) + 1), np.cumsum(1 - right[order]), np.cumsum(1 - descending)]
    )[ends]


def tally_of_curve(curve: list[list[float]]) -> np.ndarray:
    """Return the tally behind the shares that a model of format 1 stored instead."""
    thresholds, covered, precise = np.reshape(curve, (-1, 3)).T
    shares = (Fraction(share).limit_denominator(1_000_000) for share in (*covered, *covered * precise))
    answered = (covered * lcm(*(share.denominator for share in shares))).round()
    return np.column_stack([thresholds, answered, *[(answered * (1 - precise)).round()] * 2])


def promised(counts: np.ndarray, precision: float, confidence: float = CONFIDENCE) -> np.ndarray | None:
    """Return the row of a tally with the lowest threshold that holds `precision`, or None if none is sure to.

    The walk starts where the confidences alone say that the test is likeliest to pass.
    """
    if not len(counts):
        return None
    answered = counts[:, ANSWERED]
    # One deviation more than the mistakes that are expected, which keeps it off a start with few rows.
    pessimistic = (counts[:, EXPECTED_WRONG] + np.sqrt(counts[:, EXPECTED_WRONG] + 1)).clip(max=answered - 1)
    start = int(_p_value(pessimistic, answered, precision).argmin())
    holds = _p_value(counts[start:, WRONG], answered[start:], precision) <= TESTED_RISK * (1 - confidence)
    passed = len(holds) if holds.all() else int(holds.argmin())
    return counts[start + passed - 1] if passed else None


def best_promise(counts: np.ndarray, confidence: float = CONFIDENCE) -> float:
    """Return the highest precision, in hundredths, that a tally can promise, or 0."""
    return next((n / 100 for n in range(99, 0, -1) if promised(counts, n / 100, confidence) is not None), 0.0)


def rows_needed(counts: np.ndarray, precision: float, confidence: float = CONFIDENCE) -> int | None:
    """Return about how many rows would promise `precision` if they were like these, or None if none would."""
    for times in 1.25 ** np.arange(1, 32) if len(counts) else ():
        if promised(counts * [1, times, times, times], precision, confidence) is not None:
            return round(times * counts[-1, ANSWERED])
    return None


def _p_value(wrong: np.ndarray, answered: np.ndarray, precision: float) -> np.ndarray:
    """Return the probability of at most these mistakes, if the precision were only just the target."""
    return np.where(wrong < answered, betainc((answered - wrong).clip(1e-9), wrong + 1, precision), 1.0)
