"""Score topics on documents that their model has not seen."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.packed import Packed
from reprlab.data.schema import Schema
from reprlab.data.words import looks_unsegmented
from reprlab.topics.terms import presence_in

# A word's number is its topic's times this, plus its place in the topic.
SLOTS = 1000


def score_topics(
    topics: Sequence[Sequence[str]], texts: Sequence[str], schema: Schema, length: int = 10
) -> dict[str, float]:
    """Score topics on held-out texts.

    Args:
        topics: Each topic's words, best first.
        texts: The held-out texts.
        schema: Gives the tokeniser.
        length: How many words each topic should have. A missing or repeated word scores 0 with every other.

    Returns:
        `topic_npmi`, `topic_distinctness`, `topic_coverage`, and their product, `topic_quality`.
    """
    return TopicEvidence(topics, texts, schema, length).scores()


class TopicEvidence:
    """Which of the topics' words each text holds. The arguments are those of `score_topics`."""

    def __init__(
        self, topics: Sequence[Sequence[str]], texts: Sequence[str], schema: Schema, length: int
    ) -> None:
        lists = [list(dict.fromkeys(topic[:length])) for topic in topics]
        words = list(chain.from_iterable(lists))
        numbers = np.array(
            [SLOTS * n + place for n, topic in enumerate(lists) for place in range(len(topic))], int
        )
        presence = presence_in(texts, words, schema).sorted_indices()
        self.held = [row.tolist() for row in np.split(numbers[presence.indices], presence.indptr[1:-1])]
        self.pairs = len(lists) * length * (length - 1) / 2
        self.distinctness = len(set(words)) / (len(lists) * length)

    def scores(self) -> dict[str, float]:
        """Return the metrics that `score_topics` describes."""
        npmi = float(_npmi_sums(self.held, np.ones((1, len(self.held))))[0]) / self.pairs
        covered = float(np.mean(list(map(bool, self.held))))
        return {
            "topic_quality": max(0.0, npmi) * self.distinctness * covered,
            "topic_npmi": npmi,
            "topic_distinctness": self.distinctness,
            "topic_coverage": covered,
        }


def resampled_quality(held: list[list[int]], scale: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return `topic_quality` for each row of `weights`, from the words `held` and distinctness over pairs."""
    return (
        _npmi_sums(held, weights).clip(0) * scale[0] * (weights @ np.array(list(map(bool, held)))) / len(held)
    )


def _npmi_sums(held: list[list[int]], weights: np.ndarray) -> np.ndarray:
    """Sum the NPMI of each two words of one topic. Two that never meet, or are everywhere, score 0."""
    owners = np.repeat(np.arange(len(held)), list(map(len, held)))
    numbers, columns = np.unique(np.fromiter(chain.from_iterable(held), int), return_inverse=True)
    words = csr_array((np.ones(len(owners)), (columns, owners)), (len(numbers), len(held)))
    first, second = np.nonzero(np.triu(numbers[:, None] // SLOTS == numbers // SLOTS, 1))
    by_text = np.ascontiguousarray(weights.T) / len(held)
    alone, joint = words @ by_text, words[first].multiply(words[second]) @ by_text
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
    return np.where((joint > 0) & (joint < 1 - 1e-9), scores, 0.0).sum(axis=0)


def halves(text: str) -> tuple[str, str]:
    """Cut `text` in the middle: between words, or between characters if it has hardly any spaces."""
    words = text.split()
    if looks_unsegmented(text) and len(text) > 10 * len(words):
        return text[: len(text) // 2], text[len(text) // 2 :]
    return " ".join(words[: (len(words) + 1) // 2]), " ".join(words[(len(words) + 1) // 2 :])


def completion_gains(
    train: Packed, train_topics: np.ndarray, endings: Packed, topics: np.ndarray, width: int
) -> np.ndarray:
    """Measure how much knowing a text's topic helps to predict words that played no part in choosing it.

    Args:
        train: The training documents.
        train_topics: The topic of each. A topic predicts an equal mix of its words and the corpus's.
        endings: The second half of each held-out text.
        topics: The topic that the model gives its first half.
        width: The size of the vocabulary.

    Returns:
        For each text, the nats a word that its topic gains over the corpus; NaN without a known word.
    """
    train, endings = train.capped("sets"), endings.capped("sets")
    counts = np.zeros((max(train_topics.max(), topics.max()) + 1, width))
    np.add.at(counts, (train_topics[train.owners], train.tokens), 1)
    overall = (counts.sum(axis=0) + 1) / (counts.sum() + width)
    inside = (counts + overall) / (counts.sum(axis=1, keepdims=True) + 1)
    gains = np.log((inside / overall + 1) / 2)[topics[endings.owners], endings.tokens]
    lengths = np.where(endings.lengths, endings.lengths, np.nan)
    return np.bincount(endings.owners, gains, len(endings)) / lengths
