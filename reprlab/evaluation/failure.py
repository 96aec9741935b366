"""Whether a model has plainly failed to learn."""

from collections.abc import Iterable, Mapping
from typing import Any

# A model has failed if its retrieval gains less over chance than this share of the best model's gain, or than
# this share of all that could be gained.
FAILED_SHARE_OF_BEST, FAILED_SHARE = 0.2, 0.02


def retrieval_failure(score: float | None, curve: Iterable[Mapping[str, Any]], best: float) -> str:
    """Return why a model has failed, or "" if it has not.

    Args:
        score: Its `ir_precision` on validation, if it has one.
        curve: Its retrieval curve. Chance is the precision at which all of training is retrieved.
        best: The best score of the models that saw no labels.
    """
    ends = [point["precision"] for point in curve if (point["split"], point["fraction"]) == ("validation", 1)]
    if score is None or not ends:
        return ""
    chance = ends[0]
    if score - chance >= max(FAILED_SHARE_OF_BEST * (best - chance), FAILED_SHARE * (1 - chance)):
        return ""
    rival = f" and the best run {best:.3f}" if best > score else ""
    return (
        f"It finds texts of the same kind at {score:.3f} on validation, where chance gives {chance:.3f}"
        f"{rival}. Train it for longer, or leave it out."
    )
