"""L-BFGS in float32, for many functions at once (Nocedal and Wright 2006, algorithm 7.5).

SciPy's takes one function at a time, and five times the memory.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

MEMORY = 6
MAX_STEPS = 1000
HALVINGS = 30
# Takes a point per row, and the number of each row's function.
Objectives = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
# Steps, the changes that they made in the gradients, and the products of the two.
_History = deque[tuple[np.ndarray, ...]]


def minimise_each(objectives: Objectives, starts: np.ndarray, tolerance: float) -> tuple[np.ndarray, bool]:
    """Minimise several smooth convex functions that are never negative.

    They are evaluated together, but each takes its own steps, and drops out when it is done.

    Args:
        objectives: Returns the values and the gradients.
        starts: A first point for each function, as rows.
        tolerance: A function is done when a full step promises less than this share of its value.

    Returns:
        The last points, and whether all were done.
    """
    minima, points, which = np.empty_like(starts), starts, np.arange(len(starts))
    (values, gradients), stuck = objectives(points, which), np.zeros(len(starts), bool)
    history: _History = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        steps = _directions(gradients, history)
        slopes = _dots(steps, gradients)
        active = ~stuck & (-slopes > (1 if len(history) == MEMORY else 1e-3) * tolerance * values)
        minima[which[~active]] = points[~active]
        if not active.any():
            return minima, True
        if not active.all():
            which, points, values, gradients, steps, slopes = (
                part[active] for part in (which, points, values, gradients, steps, slopes)
            )
            history = deque((tuple(part[active] for part in past) for past in history), MEMORY)
        new_values, new_gradients = objectives(points + steps, which)
        for _ in range(HALVINGS):
            if not (stuck := ~(new_values <= values + 1e-4 * slopes)).any():
                break
            steps[stuck] *= 0.5
            slopes[stuck] *= 0.5
            new_values[stuck], new_gradients[stuck] = objectives(points[stuck] + steps[stuck], which[stuck])
        steps[stuck] = 0  # rounding hides any further gain
        changes = new_gradients - gradients
        curvatures = _dots(steps, changes)
        history.append((steps, changes, np.where(curvatures > 0, curvatures, np.inf)))
        points, values, gradients = points + steps, new_values, new_gradients
    minima[which] = points
    return minima, False


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.vecdot(left, right).astype(float)


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]


def _directions(gradients: np.ndarray, history: _History) -> np.ndarray:
    """Return the search directions, by the two-loop recursion. A pair of infinite curvature is ignored."""
    directions, shares, scales = -gradients, [], np.ones(len(gradients))
    for steps, changes, curvatures in reversed(history):
        shares.append(_dots(steps, directions) / curvatures)
        directions -= _column(shares[-1]) * changes
    if history:
        _, changes, curvatures = history[-1]
        np.divide(curvatures, _dots(changes, changes), out=scales, where=np.isfinite(curvatures))
        directions *= _column(scales)
    for (steps, changes, curvatures), share in zip(history, reversed(shares), strict=True):
        directions += _column(share - _dots(changes, directions) / curvatures) * steps
    return directions
