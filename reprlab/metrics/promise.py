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
# The chance of finding strangers in a file that has none.
FALSE_ALARMS = 0.01
# The columns of a tally.
THRESHOLD, ANSWERED, WRONG, EXPECTED_WRONG = range(4)


def tally(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return a row for each of up to 100 thresholds on held-out predictions, highest first.

    Args:
        confidence: That of each prediction. A matrix has a row's answers from coarse to fine, of which a
            threshold takes the finest that reaches it.
        right: Whether each is right.

    Returns:
        In each row: the threshold, how many rows reach it, how many of those are wrong, and how many are
        expected to be.
    """
    if not len(confidence):
        return np.zeros((0, 4))
    confidence, wrong = (np.reshape(part, (len(part), -1)).astype(float) for part in (confidence, 1 - right))
    # A finer answer takes the place of the coarser one, so it adds only its difference to each count.
    counts = (np.ones_like(wrong), wrong, _expected_mistakes(confidence, wrong))
    order = np.argsort(-confidence.ravel(), kind="stable")
    descending = confidence.ravel()[order]
    ends = np.flatnonzero(np.diff(descending, append=-1))
    ends = np.unique(ends[np.searchsorted(ends, np.linspace(0, len(order) - 1, STEPS + 1)[1:])])
    sums = (np.cumsum(np.diff(count, prepend=0).ravel()[order]) for count in counts)
    return np.column_stack([descending, *sums])[ends]


def _expected_mistakes(confidence: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """Return each answer's chance of a mistake, raised to the power at which they sum to the mistakes.

    Live text makes a router too sure, and the walk would then start at a threshold that must fail.
    """
    chances = (1 - confidence).clip(0, 1) ** np.linspace(1, 0.1, 19)[:, None, None]
    return chances[np.abs(chances.sum(axis=(1, 2)) - wrong.sum()).argmin()]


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
    start = int(p_value(pessimistic, answered, precision).argmin())
    holds = p_value(counts[start:, WRONG], answered[start:], precision) <= TESTED_RISK * (1 - confidence)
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


def p_value(wrong: np.ndarray, answered: np.ndarray, precision: float) -> np.ndarray:
    """Return the probability of at most these mistakes, if the precision were only just the target."""
    return np.where(wrong < answered, betainc((answered - wrong).clip(1e-9), wrong + 1, precision), 1.0)


def falls_short(wrong: np.ndarray, answered: np.ndarray, precision: float, risk: float) -> np.ndarray:
    """Return whether so many mistakes have a chance below `risk` at this `precision`."""
    return (wrong > 0) & (1 - p_value(np.maximum(wrong - 1, 0), answered, precision) < risk)


def stranger_share(scores: np.ndarray, usual: np.ndarray) -> float:
    """Return a lower bound on the share of `scores` that do not come from the source of the `usual` ones.

    It is the one-sided Kolmogorov-Smirnov distance towards low scores, less what chance allows. Equal scores
    come from copies of one text, and count once.
    """
    if not len(scores := np.unique(scores)) or not len(usual):
        return 0.0
    excess = (np.arange(len(scores)) + 1) / len(scores) - np.sort(usual).searchsorted(scores, "right") / len(
        usual
    )
    return max(0.0, excess.max() - np.sqrt(-np.log(FALSE_ALARMS) / 2 * (1 / len(scores) + 1 / len(usual))))
