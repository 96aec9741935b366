"""The words that topics are made of, and which documents hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from scipy.sparse import csr_array, hstack

from reprlab.data import stop_words
from reprlab.data.corpus import Split
from reprlab.data.holders import is_shared
from reprlab.data.schema import Schema
from reprlab.data.vocabulary import Tokenised
from reprlab.data.words import is_unspaced, normalise

_HAN_RUN, _KANA = regex.compile(r"\p{Han}{2,}"), regex.compile(r"[\p{Hiragana}\p{Katakana}]")
# Two words that meet in this many training documents get half of their NPMI.
SHRINKAGE = 5


@dataclass(frozen=True)
class Terms:
    """Words, and a 0/1 matrix of which document holds which."""

    words: list[str]
    presence: csr_array

    @classmethod
    def of(cls, split: Split, schema: Schema) -> "Terms":
        """Return the words of a split that may describe a topic: no stop word, bare number or lone letter."""
        words, presence = schema.vocabulary, split.documents.capped("sets").to_sparse(schema.width)
        usable = np.array([len(w) > 1 and not w.isdigit() and w not in stop_words.FOR_TOPICS for w in words])
        if schema.tokenizer == "unicode" and _is_chinese(words):
            # Its vocabulary holds every pair of characters, and most of those are no words.
            usable &= ~np.array(list(map(is_unspaced, words)))
            cut = Tokenised.from_texts(split.texts, _chinese_words)
            cut_presence = cut.documents.capped("sets").to_sparse(len(cut.words))
            shared = np.flatnonzero(is_shared(cut_presence, split.texts, split.groups))
            words = [*words, *(cut.words[place] for place in shared)]
            usable = np.append(usable, np.ones(len(shared), bool))
            presence = hstack([presence, cut_presence[:, shared]], "csr")
        chosen = np.flatnonzero(usable if usable.sum() >= 2 else np.ones_like(usable))
        return cls([words[place] for place in chosen], presence[:, chosen])

    @cached_property
    def holders(self) -> np.ndarray:
        """Return how many documents hold each word."""
        return self.presence.sum(axis=0)

    @cached_property
    def by_word(self) -> csr_array:
        """Return the transpose of `presence`."""
        return self.presence.T.tocsr()

    def ties(self, words: np.ndarray) -> np.ndarray:
        """Return the NPMI of each two of these `words` over whole documents, or 0 if they never meet."""
        rows = self.by_word[words]
        together = (rows @ rows.T).toarray()
        # A few meetings are mostly luck, which new documents will not repeat.
        return document_npmi(together, self.presence.shape[0]) * together / (together + SHRINKAGE)


def document_npmi(together: np.ndarray, documents: int) -> np.ndarray:
    """Return the NPMI of each two words, from how many of the `documents` hold both. The diagonal is 0."""
    joint = together.astype(np.float64) / max(1, documents)
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(joint / np.outer(joint.diagonal(), joint.diagonal())) / -np.log(joint)
    # Two words that are in every document say nothing about each other.
    return np.where((joint > 0) & (joint < 1) & ~np.eye(len(joint), dtype=bool), scores, 0.0)


def presence_in(texts: Sequence[str], words: Sequence[str], schema: Schema) -> csr_array:
    """Return which of `texts` hold which of `words`, be these in the vocabulary or not, or phrases."""
    tokens = Tokenised.from_texts(texts, schema.tokenize)
    known = set(tokens.words)
    keys = [w if w in known or len(parts := schema.tokenize(w)) != 1 else parts[0] for w in words]
    distinct = list(dict.fromkeys(keys))
    presence = tokens.restrict(distinct).capped("sets").to_sparse(len(distinct))
    if longer := [place for place, key in enumerate(distinct) if " " in key or is_unspaced(key)]:
        spaced = [f" {' '.join(schema.tokenize(text))} {normalise(text)}" for text in texts]
        presence = presence.tolil()
        for place in longer:
            key = distinct[place] if is_unspaced(distinct[place]) else f" {normalise(distinct[place])} "
            presence[[row for row, text in enumerate(spaced) if key in text], place] = 1
    places = {key: place for place, key in enumerate(distinct)}
    return csr_array(presence)[:, [places[key] for key in keys]]


def _is_chinese(vocabulary: list[str]) -> bool:
    han, kana = (sum(bool(script.search(word)) for word in vocabulary) for script in (_HAN_RUN, _KANA))
    return han > 0.2 * len(vocabulary) and kana < 0.05 * han


def _chinese_words(text: str) -> list[str]:
    """Return nouns and verbs of two characters or more, by jieba's dictionary."""
    import rjieba

    tagged = (pair for run in _HAN_RUN.findall(normalise(text)) for pair in rjieba.tag(run))
    return [
        word for word, tag in tagged if len(word) > 1 and tag[0] in "nvijl" and word not in stop_words.CHINESE
    ]
