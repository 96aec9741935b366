"""Confidences that mean what they say (Guo et al. 2017), and the threshold that reaches a precision."""

import numpy as np
from scipy.special import expit, log_softmax, softmax

BINS = 15
# A temperature is drawn towards 1 with the weight of this many rows, for a split that has no mistake.
PRIOR_ROWS = 0.5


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
    rows = np.ones(len(gold), bool) if several else gold[:, known].any(axis=1)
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


def decide(chances: np.ndarray, several: bool) -> tuple[np.ndarray, np.ndarray]:
    """From the classes' `chances`, return those that are chosen, and the chance that all of that is right."""
    chosen = (chances > 0.5) & several
    chosen[np.arange(len(chances)), chances.argmax(axis=1)] = True
    return chosen, np.where(chosen, chances, 1 - chances).prod(axis=1) if several else chances.max(axis=1)


def calibration_error(
    confidence: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the mean gap between `confidence` and being `right`, in 15 bins.

    Rows of `weights` are resamples.
    """
    weights = np.ones(len(right)) if weights is None else weights
    bins = np.eye(BINS)[np.minimum(confidence * BINS, BINS - 1).astype(int)]
    return np.abs(weights @ (bins * (confidence - right)[:, None])).sum(axis=-1) / len(right)


def precision_curve(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return a row for each distinct `confidence`, highest first: it, and the coverage and
    precision down to it.
    """
    order = np.argsort(-confidence, kind="stable")
    ends = np.flatnonzero(np.diff(confidence[order], append=-1))
    return np.column_stack(
        [confidence[order][ends], (ends + 1) / max(1, len(order)), np.cumsum(right[order])[ends] / (ends + 1)]
    )


def threshold_for(curve: np.ndarray, precision: float) -> tuple[float, float]:
    """Return the lowest confidence on a `curve` that reaches `precision`, and its coverage; or
    infinity and 0.
    """
    reaching = np.flatnonzero(curve[:, 2] >= precision)
    if not len(reaching):
        return np.inf, 0.0
    # If every held-out row may be answered, so may a less sure one.
    return (0.0 if reaching[-1] == len(curve) - 1 else float(curve[reaching[-1], 0])), float(
        curve[reaching[-1], 1]
    )
