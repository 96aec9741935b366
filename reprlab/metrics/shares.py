"""Each class's share of a file, by prediction-powered inference (Angelopoulos et al. 2023).

The estimate is the class's mean probability in the file, less the error that this mean has on tested rows.
"""

import numpy as np
from scipy.special import ndtri

from reprlab.metrics.uncertainty import LEVEL

# The rows of a summary.
MEAN, ERROR, VARIANCE, RESPONSE = range(4)


def summary(probabilities: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Return what held-out rows say of each class's mean probability.

    That is the mean itself, how far the true share lies above it, the variance of that error for one row, and
    how much the mean rises with the true share.
    """
    errors, sizes, count = gold - probabilities, gold.sum(axis=0), max(1, len(gold))
    # Each class gets two imagined rows that were missed, so that one with no row is not known exactly.
    variance = (np.square(errors - errors.sum(axis=0) / count).sum(axis=0) + 2) / count
    inside = ((probabilities * gold).sum(axis=0) + 0.5) / (sizes + 1)
    outside = (probabilities * ~gold).sum(axis=0) / (count - sizes).clip(1)
    return np.array(
        [probabilities.sum(axis=0) / count, errors.sum(axis=0) / count, variance, inside - outside]
    )


def estimate(means: np.ndarray, rows: int, tested: np.ndarray, tested_rows: int) -> np.ndarray:
    """Return each class's share of a file, and the two ends of its 95% interval, as three rows.

    Args:
        means: Each class's mean probability in the file.
        rows: The size of the file.
        tested: The `summary` of held-out rows.
        tested_rows: Their number.
    """
    share = means + tested[ERROR]
    margin = ndtri(1 - LEVEL / 2) * np.sqrt(tested[VARIANCE] * (1 / rows + 1 / tested_rows))
    # If a class has really grown or shrunk, its mean shows only part of that. The interval allows for the
    # rest.
    unseen = (means - tested[MEAN]) * (1 / tested[RESPONSE].clip(0.01) - 1)
    return np.array([share, share - margin + unseen.clip(max=0), share + margin + unseen.clip(min=0)]).clip(
        0, 1
    )
