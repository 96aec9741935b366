"""Each class's share of a file, by prediction-powered inference (Angelopoulos et al. 2023).

The estimate is the class's mean probability in the file, less the error that this mean has on tested rows.
"""

import numpy as np
from scipy.special import ndtri

from reprlab.metrics.uncertainty import LEVEL

# The rows of a summary.
MEAN, ERROR, VARIANCE, RESPONSE, RESPONSE_ERROR, LEAK = range(6)


def summary(probabilities: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Return what held-out rows say of each class's mean probability.

    That is the mean itself, how far the true share lies above it, and the variance of that error for one row;
    how much the mean rises with the true share, and the standard error of that; and the mean among the rows
    of other classes.
    """
    errors, sizes, count = gold - probabilities, gold.sum(axis=0), max(1, len(gold))
    # Each class gets two imagined rows that were missed, so that one with no row is not known exactly.
    variance = (np.square(errors - errors.sum(axis=0) / count).sum(axis=0) + 2) / count
    inside = ((probabilities * gold).sum(axis=0) + 0.5) / (sizes + 1)
    outside = (probabilities * ~gold).sum(axis=0) / (count - sizes).clip(1)
    inside_error = np.sqrt((np.square(probabilities - inside) * gold).sum(axis=0) + 0.25) / (sizes + 1)
    means = [total.sum(axis=0) / count for total in (probabilities, errors)]
    return np.array([*means, variance, inside - outside, inside_error, outside])


def estimate(means: np.ndarray, rows: int, tested: np.ndarray, tested_rows: int) -> np.ndarray:
    """Return each class's share of a file, and the two ends of its 95% interval, as three rows.

    Args:
        means: Each class's mean probability in the file.
        rows: The size of the file.
        tested: The `summary` of held-out rows.
        tested_rows: Their number.
    """
    share, z, response = means + tested[ERROR], ndtri(1 - LEVEL / 2), tested[RESPONSE].clip(0.1)
    margin = z * np.sqrt(tested[VARIANCE] * (1 / rows + 1 / tested_rows))
    # If a class has really grown or shrunk, its mean shows only part of that, and moves the others' too. So
    # the interval also reaches to the adjusted count (Forman 2008), and allows for the errors of that.
    growth = (means - tested[MEAN]) / response
    adjusted = tested[MEAN] + tested[ERROR] + growth
    doubt = (z * np.abs(growth) * tested[RESPONSE_ERROR] + tested[LEAK] * np.abs(growth).sum() / 2) / response
    low = np.minimum(share, adjusted - doubt) - margin
    return np.array([share, low, np.maximum(share, adjusted + doubt) + margin]).clip(0, 1)
