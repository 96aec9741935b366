"""Confidences that mean what they say (Guo et al. 2017)."""

import numpy as np
from scipy.special import expit, log_softmax, softmax

BINS = 15
# A temperature is drawn towards 1 with the weight of this many rows, for a split that has no mistake.
PRIOR_ROWS = 0.5
# What `fit_cutoffs` chooses from. The first of each wins a tie.
CUTOFFS, POWERS = (0.5, 0.4, 0.3, 0.6), (0, 0.125, 0.25, 0.375, 0.5)
# The logit of a class that a fit has never seen.
UNSEEN = -30.0


def fit_temperature(logits: np.ndarray, gold: np.ndarray, several: bool) -> float:
    """Find the number to divide held-out scores by.

    Args:
        logits: A score for each row and class.
        gold: Whether each row has each class.
        several: Whether a row may have several classes.

    Returns:
        The temperature under which the true labels are likeliest; 1 without rows.
    """
    from scipy.optimize import minimize_scalar

    known = np.isfinite(logits).all(axis=0)
    rows = np.ones(len(gold), bool) if several else (gold & (logits > UNSEEN))[:, known].any(axis=1)
    logits, gold = logits[np.ix_(rows, known)].astype(np.float64), gold[np.ix_(rows, known)]
    if not logits.size:
        return 1.0

    def loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        nats = np.logaddexp(0, np.where(gold, -scaled, scaled)) if several else -log_softmax(scaled, 1)[gold]
        return float(nats.sum()) + PRIOR_ROWS * log_temperature**2

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 5), method="bounded").x))


def probabilities(logits: np.ndarray, temperature: float, several: bool) -> np.ndarray:
    """Return each class's probability from its `logits`. Unless a row may have `several`, they sum to 1."""
    scaled = logits / np.float32(temperature)
    return expit(scaled) if several else softmax(scaled, axis=1)


def fit_cutoffs(class_probabilities: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Return the probability from which each class is given, where a row may have several.

    A rare class is seldom likelier than not, so its cutoff falls with a power of its size. The level and the
    power are those with the best sum of micro and macro F1 on these held-out rows.
    """
    sizes = (gold.sum(axis=0) + 1) / (gold.sum(axis=0).max() + 1)

    def score(cutoffs: np.ndarray) -> float:
        chosen = decide(class_probabilities, True, cutoffs)[0]
        hits, attempts = (chosen & gold).sum(axis=0), chosen.sum(axis=0) + gold.sum(axis=0)
        return hits.sum() / attempts.sum() + np.mean(hits[attempts > 0] / attempts[attempts > 0])

    candidates = [(level * sizes**power).astype(np.float32) for level in CUTOFFS for power in POWERS]
    return max(candidates, key=score) if len(gold) else candidates[0]


def chosen_classes(scores: np.ndarray, several: bool, threshold: float = 0.0) -> np.ndarray:
    """Choose each row's best class and, with `several`, every class that scores high enough.

    `threshold` is the score above which a class is chosen, which for logits is 0.
    """
    chosen = (scores > threshold) & several
    chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
    return chosen


def decide(
    class_probabilities: np.ndarray, several: bool, cutoffs: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's chosen classes, given their probabilities, and the probability that it is right.

    With `several`, a class is chosen from its cutoff on, or without `cutoffs`, if it is likelier than not.
    """
    chosen = chosen_classes(class_probabilities / (0.5 if cutoffs is None else cutoffs), several, 1)
    if several:
        return chosen, np.where(chosen, class_probabilities, 1 - class_probabilities).prod(axis=1)
    return chosen, class_probabilities.max(axis=1)


def calibration_error(
    confidence: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the expected calibration error.

    Rows are put in 15 bins by their `confidence`. In each bin, the mean confidence is compared with the share
    of rows that are `right`. Each row of `weights` is one bootstrap resample, and gets a value of its own.
    """
    weights = np.ones(len(right)) if weights is None else weights
    bins = np.eye(BINS)[np.minimum(confidence * BINS, BINS - 1).astype(int)]
    return np.abs(weights @ (bins * (confidence - right)[:, None])).sum(axis=-1) / len(right)


def precision_curve(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return what each possible threshold on `confidence` would give, highest threshold first.

    A row holds the threshold, the share of predictions that reach it, and the share of those that are right.
    """
    order = np.argsort(-confidence, kind="stable")
    ends = np.flatnonzero(np.diff(confidence[order], append=-1))
    return np.column_stack(
        [confidence[order][ends], (ends + 1) / max(1, len(order)), np.cumsum(right[order])[ends] / (ends + 1)]
    )
