"""Whether the same topics come out under different seeds (Greene, O'Callaghan and Cunningham 2014)."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from reprlab.metrics.labels import indicator


def topic_stability(topics_by_seed: Sequence[Sequence[Sequence[str]]]) -> float:
    """Return the mean Jaccard overlap of the top words in `topics_by_seed`, over all pairs of seeds.

    The topics of two seeds are matched one to one, in the way that overlaps most.
    """
    words = sorted({word for topics in topics_by_seed for topic in topics for word in topic})
    overlaps = []
    for first, second in combinations((indicator(topics, words) for topics in topics_by_seed), 2):
        shared = (first @ second.T).toarray()
        jaccard = shared / (first.sum(axis=1)[:, None] + second.sum(axis=1) - shared)
        overlaps.append(jaccard[linear_sum_assignment(jaccard, maximize=True)].mean())
    return float(np.mean(overlaps))
