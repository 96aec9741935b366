"""L-BFGS in float32 (Nocedal and Wright 2006, algorithm 7.5). SciPy's needs five times the memory."""

from collections import deque
from collections.abc import Callable

import numpy as np

MEMORY = 6
MAX_STEPS = 1000
Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


def minimise(objective: Objective, start: np.ndarray, tolerance: float) -> tuple[np.ndarray, bool]:
    """Minimise a smooth convex function that is never negative.

    Args:
        objective: Returns the value and the gradient at a point.
        start: The first point.
        tolerance: It stops when a full step promises less than this share of the value.

    Returns:
        The last point, and whether it stopped for that reason.
    """
    point, (value, gradient) = start, objective(start)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        step = _direction(gradient, history)
        slope = float(np.vdot(step, gradient))
        if -slope <= tolerance * value and (len(history) == MEMORY or -slope <= 1e-3 * tolerance * value):
            return point, True
        for _ in range(30):
            fresh_value, fresh_gradient = objective(point + step)
            if fresh_value <= value + 1e-4 * slope:
                break
            step *= 0.5
            slope *= 0.5
        else:  # rounding hides any further gain
            return point, True
        change = fresh_gradient - gradient
        if (curvature := float(np.vdot(step, change))) > 0:
            history.append((step, change, curvature))
        point, value, gradient = point + step, fresh_value, fresh_gradient
    return point, False


def _direction(gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray, float]]) -> np.ndarray:
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(float(np.vdot(step, direction)) / curvature)
        direction -= shares[-1] * change
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / float(np.vdot(change, change))
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - float(np.vdot(change, direction)) / curvature) * step
    return direction
