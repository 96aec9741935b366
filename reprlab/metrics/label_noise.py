"""How likely each given label is to be wrong, judged by a classifier that has not seen it.

A label is taken to be either the classifier's own draw or, at some rate, a slip that has nothing to do with
the text. The rate is fitted together with the classifier's temperature. So a weak classifier, which is often
wrong but seldom confident, finds no slips.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax

from reprlab.metrics.calibration import probabilities


def error_probabilities(
    logits: np.ndarray, given: np.ndarray, several: bool, counted: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's class probabilities, and the probability that its `given` label is wrong.

    Args:
        logits: Out-of-fold scores, a row per example. Minus infinity marks a class that its fold never saw.
        given: Whether each row is labelled with each class.
        several: Whether a row may have several classes.
        counted: The rows that the rate is fitted on, such as one of each group of copies.
    """
    is_judged = ~(given & np.isneginf(logits)).any(axis=1)
    logits = logits.clip(-1e3, 1e3)
    _, kinds, sizes = np.unique(np.packbits(given, axis=1), axis=0, return_inverse=True, return_counts=True)
    as_slip = np.log(sizes[kinds] / len(given))  # a slip falls on each label as often as that is used

    def terms(log_temperature: float, log_odds: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scaled = logits / np.float32(np.exp(log_temperature))
        if several:
            log_given = log_expit(np.where(given, scaled, -scaled)).sum(1)
        else:
            log_given = log_softmax(scaled, 1)[given]
        return log_given, log_given + log_expit(-log_odds), as_slip + log_expit(log_odds)

    def loss(point: np.ndarray) -> float:
        return -float(np.logaddexp(*terms(*point)[1:])[is_judged & counted].sum())

    search = {"initial_simplex": [[0, -3], [-0.5, -3], [0, -4]], "xatol": 0.01, "fatol": 0.01}
    best = minimize(loss, [0, -3], method="Nelder-Mead", bounds=[(-3, 3), (-12, 0)], options=search)
    log_given, by_text, by_slip = terms(*best.x)
    wrong = expit(by_slip - by_text) * (1 - np.exp(log_given)) * is_judged
    return probabilities(logits, np.exp(best.x[0]), several), wrong
