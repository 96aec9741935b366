"""How well one query's documents are ranked, by the definitions of trec_eval."""

from collections.abc import Mapping

import numpy as np

DEPTH = 10


def ranking_quality(scores: np.ndarray, grades: Mapping[int, float]) -> tuple[float, float, float]:
    """Return nDCG and recall among the first ten, and the reciprocal rank of the first relevant document.

    Args:
        scores: One for each document. Of two that tie, the earlier ranks first.
        grades: The grade, above 0, of each relevant document, by its place in `scores`.
    """
    gains = np.array(list(grades.values()))
    ranks = np.array(
        [1 + np.count_nonzero(scores > scores[d]) + np.count_nonzero(scores[:d] == scores[d]) for d in grades]
    )
    found, best = ranks <= DEPTH, np.sort(gains)[::-1][:DEPTH]
    ideal = (best / np.log2(2 + np.arange(len(best)))).sum()
    return (
        float((gains / np.log2(1 + ranks))[found].sum() / ideal),
        float(found.mean()),
        float(1 / ranks.min()),
    )
