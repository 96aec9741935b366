"""How well one query's documents are ranked, by the definitions of trec_eval."""

from collections.abc import Mapping, Sequence
from math import log2

DEPTH = 10


def ranking_quality(retrieved: Sequence[int], grades: Mapping[int, float]) -> tuple[float, float, float]:
    """Return nDCG and recall among the first ten, and the reciprocal rank of the first relevant document.

    Args:
        retrieved: The documents that a search returned, best first.
        grades: The grade, above 0, of each relevant document.
    """
    ranks = {rank: grades[document] for rank, document in enumerate(retrieved, 1) if document in grades}
    ideal = sum(gain / log2(2 + n) for n, gain in enumerate(sorted(grades.values(), reverse=True)[:DEPTH]))
    gains = [gain / log2(1 + rank) for rank, gain in ranks.items() if rank <= DEPTH]
    return sum(gains) / ideal, len(gains) / len(grades), 1 / min(ranks) if ranks else 0.0
