"""Topic coherence: NPMI (Bouma 2009) and C_v (Röder, Both and Hinneburg 2015), as gensim computes them."""

from itertools import combinations

import numpy as np

from reprlab.data.packed import Packed

NPMI_WINDOW = 10
CV_WINDOW = 110
_EPSILON = 1e-12


class Windows:
    """The sliding windows of a reference text that hold each word, as runs of window numbers.

    A pair's count is then the overlap of two lists of runs, and no window is ever looked at.
    """

    def __init__(self, reference: Packed, size: int, words: np.ndarray) -> None:
        per_document = np.maximum(1, reference.lengths - size + 1)
        self.total = int(per_document.sum())
        wanted = np.flatnonzero(np.isin(reference.tokens, words))
        wanted = wanted[np.argsort(reference.tokens[wanted], kind="stable")]
        tokens, owners = reference.tokens[wanted].astype(np.int64), reference.owners[wanted]
        positions = wanted - reference.offsets[owners]
        enters = np.maximum(0, positions - size + 1)
        # gensim forgets a word as soon as any one occurrence slides out, even if another is still inside.
        # Published figures carry that, so it is kept.
        keys = tokens * len(reference.tokens) + wanted
        leaves = positions[np.searchsorted(keys, keys - (positions - enters))] + 1
        first_window = (np.cumsum(per_document) - per_document)[owners]
        starts, ends = first_window + enters, first_window + np.minimum(leaves, per_document[owners])
        self.runs = {}
        for word in np.unique(words):
            chosen = slice(*np.searchsorted(tokens, [word, word + 1]))
            self.runs[word] = _merged(starts[chosen], ends[chosen])

    def count(self, word: int) -> float:
        """Return how many windows hold `word`."""
        return float(self.runs[word][1][-1]) if len(self.runs[word][0]) else 0.0

    def count_together(self, first: int, second: int) -> float:
        """Return how many windows hold both words."""
        few, many = sorted((self.runs[first], self.runs[second]), key=lambda runs: len(runs[0]))
        if not len(few[0]):
            return 0.0
        covered = np.interp(few[0], *many)
        return float((covered[1::2] - covered[::2]).sum())

    def npmi(self, topic: np.ndarray) -> np.ndarray:
        """Return the NPMI of each two of the topic's words that the reference text has."""
        words = [word for word in topic.tolist() if self.count(word)]
        joint = np.diag([self.count(word) for word in words])
        for (i, first), (j, second) in combinations(enumerate(words), 2):
            joint[i, j] = joint[j, i] = self.count_together(first, second)
        joint /= self.total
        with np.errstate(divide="ignore", invalid="ignore"):
            pmi = np.log((joint + _EPSILON) / np.outer(joint.diagonal(), joint.diagonal()))
            scores = pmi / -np.log(joint + _EPSILON)
        return np.where(joint < 1, scores, 1.0)


def _merged(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges of ascending runs, without overlaps, and the windows covered up to each edge."""
    starts = np.maximum(starts, np.concatenate([[0], ends[:-1]])[: len(starts)])
    lengths = ends - starts
    covered = np.cumsum(lengths)
    edges, totals = np.column_stack([starts, ends]), np.column_stack([covered - lengths, covered])
    return edges.ravel().astype(np.float64), totals.ravel().astype(np.float64)


def npmi(topics: np.ndarray, reference: Packed, window: int | None = None) -> np.ndarray:
    """Return each topic's mean NPMI over its pairs of words, or 0 if the reference text has no pair."""
    windows = Windows(reference, window or NPMI_WINDOW, topics)
    matrices = map(windows.npmi, topics)
    return np.array([m[np.triu_indices(len(m), 1)].mean() if len(m) > 1 else 0.0 for m in matrices])


def c_v(topics: np.ndarray, reference: Packed, window: int | None = None) -> np.ndarray:
    """Return, for each topic, the mean cosine between a word's NPMI vector and the whole topic's."""

    def score(matrix: np.ndarray) -> float:
        whole = matrix.sum(axis=0)
        norms = np.maximum(np.linalg.norm(matrix, axis=1) * np.linalg.norm(whole), _EPSILON)
        return float((matrix @ whole / norms).mean())

    windows = Windows(reference, window or CV_WINDOW, topics)
    return np.array([score(m) if len(m) > 1 else 0.0 for m in map(windows.npmi, topics)])


def diversity(topics: np.ndarray) -> float:
    """Return the share of distinct words among all topics' top words."""
    return len(np.unique(topics)) / topics.size


def random_topics(count: int, length: int, words: int, seed: int) -> np.ndarray:
    """Draw `count` topics of `length` distinct word ids each, from a vocabulary of size `words`."""
    rng = np.random.default_rng(seed)
    return np.array([rng.choice(words, length, replace=False) for _ in range(count)])
