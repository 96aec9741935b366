"""Rank texts for a query. The commands, the served model and the leaderboard all rank through this."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from reprlab.data import stop_words
from reprlab.data.accents import without_accents
from reprlab.data.words import normalise, unicode_words
from reprlab.metrics.inverted_file import largest
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Model
from reprlab.search.operators import Query, read_query
from reprlab.search.passage_index import PassageIndex, SearchRecipe, query_vectors
from reprlab.search.unrelated import least_related
from reprlab.search.wording import Wording

# The best documents are smoothed among themselves, each by its nearest few (Diaz 2005).
RIVALS, NEIGHBOURS = 100, 5
# The usual constant of reciprocal rank fusion (Cormack et al. 2009).
RANK_OFFSET = 60
BLOCK_QUERIES = 1024
_WORD_WITH_MARKS = re.compile(r"\w+(?:[-/.]\w+)*")
# An order number or the like: three digits in a row beside a letter, or five alone. A decade is none.
_CODE = re.compile(r"(?!\d{3}0s$)(?=.*\d{3})(?=.*[^\W\d_]).{5,}|.*\d{5}.*")


class Hit(NamedTuple):
    """A text that was found, by its place among those that were searched."""

    place: int
    score: float
    passage: str


@dataclass(frozen=True)
class Candidates:
    """A query's best documents, each by its best passage."""

    passages: np.ndarray
    # A row per passage, and a column per weight of the recipe.
    parts: np.ndarray
    # Whether it has anything in common with the query.
    is_related: np.ndarray
    # 2 if the query is its id, 1 if it holds a code that the query names, and otherwise 0.
    precedence: np.ndarray
    # Among the first RIVALS: each one's nearest others, and their cosines with it.
    neighbours: tuple[np.ndarray, np.ndarray] | None

    def ranked(self, weights: np.ndarray, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the passages of the hits, best first, and their scores."""
        scores = self.parts @ weights
        if smoothing and self.neighbours:
            others, cosines = self.neighbours
            scores[: len(others)] += smoothing * (scores[others].clip(0) * cosines).mean(axis=1)
        order = np.lexsort([-scores, -self.precedence])
        order = order[(self.is_related | (self.precedence > 0))[order]]
        return self.passages[order], scores[order]


class Ranker:
    """Ranks `texts`, as they were written, by a `model`. `identity` is as for `PassageIndex`.

    `marks` gives for each text what else may hold a code, such as its columns. `ids` has the id that the
    user gave it, or a blank.
    """

    def __init__(
        self,
        model: Model,
        texts: list[str],
        identity: str | None = None,
        marks: Callable[[int], str] = lambda place: "",
        ids: Sequence[str] = (),
    ) -> None:
        self.model, self.recipe, self.marks, self.ids = model, SearchRecipe.of(model), marks, ids
        self.index = PassageIndex(self.recipe, model.schema, texts, identity)

    def search(self, queries: Sequence[str], n: int, among: np.ndarray | None = None) -> Iterator[list[Hit]]:
        """Yield each query's first `n` hits, among the texts where `among` is true."""
        for pool in self.pools(queries, n, among):
            passages, scores = (
                array[:n].tolist() for array in pool.ranked(self.recipe.weights, self.recipe.smoothing)
            )
            yield [
                Hit(int(self.index.owners[place]), score, self.index.passage(place))
                for place, score in zip(passages, scores, strict=True)
            ]

    def pools(self, queries: Sequence[str], n: int, among: np.ndarray | None = None) -> Iterator[Candidates]:
        """Yield each query's best documents: at least `n`, if there are that many."""
        owners = self.index.owners
        views = self.recipe.views if len(owners) else []
        for start in range(0, len(queries), BLOCK_QUERIES):
            typed = queries[start : start + BLOCK_QUERIES]
            block = [read_query(query, self._wording, self._inflected) for query in typed]
            texts = [query.text for query in block]
            vectors = [unit_rows(query_vectors(view, list(map(_without_all_caps, texts)))) for view in views]
            for row, (query, sparse) in enumerate(
                zip(block, self._sparse_scores(texts, vectors), strict=False)
            ):
                dense = [rows[row] for rows in vectors] if self.index.dense else []
                conditions = [chosen for chosen in (among, query.among) if chosen is not None]
                allowed = np.logical_and.reduce(conditions)[owners] if conditions else None
                yield self._pool(query, sparse, dense, max(n, RIVALS), allowed)

    def _sparse_scores(self, queries: list[str], vectors: list[Any]) -> Iterator[np.ndarray | None]:
        """Yield every passage's score by the words or by a sparse view, if the model has either."""
        words, index = self.recipe.words, self.index
        if not len(index.owners):
            yield from repeat(np.zeros(0, np.float32))
        elif "terms" in index.arrays:
            yield from map(self._term_scores, queries)
        elif words:
            yield from words.query_scores(queries, index.passages)
        elif issparse(rows := vectors[0]):
            for start, end in pairwise(rows.indptr):
                yield index.sparse_scores(rows.indices[start:end], rows.data[start:end])
        else:
            yield from repeat(None)

    def _term_scores(self, query: str) -> np.ndarray:
        rows = self.index.terms
        known = [(rows[term], share) for term, share in self.recipe.words.query_terms(query) if term in rows]
        return self.index.sparse_scores([row for row, _ in known], [share for _, share in known])

    def _inflected(self, word: str) -> np.ndarray:
        """Return whether each text holds the stem of `word`, if the model has stems."""
        holds, index = np.zeros(len(self.index.texts), bool), self.index
        if (
            "terms" in index.arrays
            and len(terms := self.recipe.words.terms(word)) == 1
            and terms[0] in index.terms
        ):
            holds[index.owners[index.sparse_scores([index.terms[terms[0]]], [1]) > 0]] = True
        return holds

    def _unknown_held(self, query: str) -> np.ndarray:
        """Return how many words each passage holds of those in `query` that the model does not know."""
        counts = np.zeros(len(self.index.owners), np.float32)
        for word in set(unicode_words(query)) - stop_words.ENGLISH:
            if not self.model.knows_a_word_of(word):
                counts[self._passages_by_word.get(without_accents(word), [])] += 1
        return counts

    @cached_property
    def _passages_by_word(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, passage in enumerate(self.index.visible_passages):
            for word in _words(passage):
                places[word].append(place)
        return places

    def _pool(
        self, query: Query, sparse: Any, dense: list[np.ndarray], count: int, allowed: np.ndarray | None
    ) -> Candidates:
        index, named = self.index, self._named_by(query.text)
        coded = np.union1d(named, self._holding_a_code(query.text))
        unknown, is_known = self._unknown_held(query.text), self.model.knows_a_word_of(query.text)
        if not is_known:  # the words are then all that there is to go by
            sparse, dense = unknown, []
        scales, offsets = self._standardising(sparse, dense)
        is_exact = allowed is not None or self.recipe.by_rank
        candidates, totals = self._candidates(sparse, dense, scales, coded, None if is_exact else count)
        if len(candidates) < len(index.owners) and len(np.unique(index.owners[candidates])) < count:
            candidates, totals = self._candidates(sparse, dense, scales, coded, None)
        if self.recipe.by_rank:
            ranks = np.argsort(np.argsort(-self._scores(sparse, dense, candidates)[0], axis=0), axis=0)
            reciprocals = 1 / (RANK_OFFSET + 1 + ranks)
            totals = reciprocals @ self.recipe.weights
        if len(coded):
            totals = totals + 1e4 * np.isin(candidates, coded) + 1e4 * np.isin(candidates, named)
        usable = np.arange(len(candidates)) if allowed is None else np.flatnonzero(allowed[candidates])
        chosen = usable[self._best_of_each(candidates[usable], totals[usable], count)]
        passages = candidates[chosen]
        scores, rows = self._scores(sparse, dense, passages)
        parts = reciprocals[chosen] if self.recipe.by_rank else (scores - offsets) * scales
        neighbours = self._neighbours(rows[:RIVALS]) if dense and self.recipe.words else None
        is_related = self._in_texts_of(unknown, passages) | query.has_phrase
        if is_known:
            is_related |= self._related(query.text, passages, scores, sparse, dense)
        precedence = np.isin(passages, coded).astype(int) + np.isin(passages, named)
        return Candidates(passages, parts, is_related, precedence, neighbours)

    def _standardising(self, sparse: Any, dense: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return for each part one over the spread of its scores, and their mean. A lone part is left be."""
        if not (dense and self.recipe.words):
            return np.ones(len(self.recipe.weights)), np.zeros(len(self.recipe.weights))
        arrays = self.index.arrays
        means = [sparse.mean(), *(arrays[f"mean{n}"] @ vector for n, vector in enumerate(dense))]
        variances = np.array(
            [sparse.var(), *(vector @ arrays[f"covariance{n}"] @ vector for n, vector in enumerate(dense))]
        )
        return (variances > 1e-12) / np.sqrt(variances.clip(1e-12)), np.array(means)

    def _candidates(
        self, sparse: Any, dense: list[np.ndarray], scales: np.ndarray, coded: np.ndarray, count: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the passages that may be among the best `count`, or all, and their joined scores."""
        weights, vectors = (self.recipe.weights * scales).astype(np.float32), self.index.dense
        if vectors is None or not dense:
            return np.arange(len(sparse)), sparse
        joined = np.concatenate([weight * vector for weight, vector in zip(weights[1:], dense, strict=True)])
        candidates, totals = vectors.near(joined, 4 * count if count else len(vectors.rows))
        if len(candidates) < len(vectors.rows):  # the lists that were read may miss what the words find
            missed = coded if sparse is None else np.union1d(coded, largest(sparse, 2 * (count or 0)))
            missed = missed[~np.isin(missed, candidates, kind="table")]
            candidates, totals = np.append(candidates, missed), np.append(totals, vectors.at(missed) @ joined)
        return candidates, totals if sparse is None else totals + weights[0] * sparse[candidates]

    def _best_of_each(self, candidates: np.ndarray, totals: np.ndarray, count: int) -> np.ndarray:
        """Return the places in `candidates` of the best passage of each of the best `count` documents."""
        depth = 2 * count
        while True:
            # All that tie with the last are taken, so that the order of the file decides nothing.
            threshold = np.partition(totals, -depth)[-depth] if depth < len(totals) else -np.inf
            top = np.flatnonzero(totals >= threshold)
            top = top[np.lexsort([self.index.lots[self.index.owners[candidates[top]]], -totals[top]])]
            firsts = np.sort(np.unique(self.index.owners[candidates[top]], return_index=True)[1])
            if len(firsts) >= count or len(top) == len(candidates):
                return top[firsts[:count]]
            depth *= 4

    def _scores(self, sparse: Any, dense: list[np.ndarray], passages: np.ndarray) -> tuple[np.ndarray, Any]:
        """Return each part's score for these `passages`, and their dense vectors."""
        scores = np.zeros((len(passages), len(self.recipe.weights)))
        if sparse is not None:
            scores[:, 0 if self.recipe.words else 1] = sparse[passages]
        rows = self.index.dense.at(passages) if self.index.dense else None
        for number, vector in enumerate(dense):
            start, end = self.index.arrays["view_edges"][number : number + 2]
            scores[:, number + 1] = rows[:, start:end] @ vector  # type: ignore[index]
        return scores, rows

    def _neighbours(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        if len(rows) <= 2 * NEIGHBOURS:
            return None
        edges = pairwise(self.index.arrays["view_edges"])
        centred = [unit_rows(rows[:, a:b] - self.index.arrays[f"mean{n}"]) for n, (a, b) in enumerate(edges)]
        cosines: Any = sum(view @ view.T for view in centred) / len(centred)
        np.fill_diagonal(cosines, -np.inf)
        others = np.argpartition(-cosines, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
        return others, np.take_along_axis(cosines, others, 1).clip(0)

    def _related(
        self, query: str, passages: np.ndarray, scores: np.ndarray, sparse: Any, dense: list[np.ndarray]
    ) -> Any:
        """Return whether each of `passages` is related to the `query`.

        A text must share a word with the query, or its passage lie nearer to it than unrelated texts.
        """
        if not dense:
            return scores.sum(axis=1) > (0 if "data" in self.index.arrays else -np.inf)
        is_related = scores[:, 1] > least_related(self.index.arrays["unrelated"] @ dense[0])
        if self.recipe.words:
            return is_related | self._in_texts_of(sparse, passages)
        asked = _words(query)
        for place in np.flatnonzero(~is_related):
            text = self.index.visible(self.index.owners[passages[place]])
            is_related[place] = not asked.isdisjoint(_words(text))
        return is_related

    def _in_texts_of(self, scores: np.ndarray, passages: np.ndarray) -> np.ndarray:
        """Return whether the text of each of `passages` has any passage whose score is above 0."""
        owners, has_score = self.index.owners, np.zeros(len(self.index.texts), bool)
        has_score[owners[scores > 0]] = True
        return has_score[owners[passages]]

    def _named_by(self, query: str) -> np.ndarray:
        """Return the passages of the texts whose id is the whole `query`."""
        rows = self._rows_by_id.get(_id_key(query))
        return np.flatnonzero(np.isin(self.index.owners, rows)) if rows else np.zeros(0, np.int64)

    @cached_property
    def _rows_by_id(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, id_ in enumerate(self.ids):
            if key := _id_key(id_):
                rows[key].append(row)
        return rows

    @cached_property
    def _wording(self) -> Wording:
        return Wording(len(self.index.texts), self.index.visible)

    def _holding_a_code(self, query: str) -> np.ndarray:
        """Return the passages that hold a code of the query, such as INV-20417, if few documents do."""
        holders = []
        for code in filter(_CODE.fullmatch, _WORD_WITH_MARKS.findall(normalise(query))):
            whole = re.compile(rf"(?<!\w){re.escape(code)}(?![-/.]?\w)")
            places = [place for place, text in enumerate(self._folded) if code in text and whole.search(text)]
            holders += places if len(set(self.index.owners[places])) <= RIVALS else []
        return np.array(sorted(set(holders)), np.int64)

    @cached_property
    def _folded(self) -> list[str]:
        pairs = zip(self.index.visible_passages, self.index.owners.tolist(), strict=True)
        texts = (f"{passage} {self.marks(owner)}" for passage, owner in pairs)
        return [text.lower() if text.isascii() else normalise(text) for text in texts]


def _id_key(text: str) -> str:
    """Return an id without its case, and without the # or the quotes that are typed with it."""
    return (text.lower() if text.isascii() else normalise(text)).strip().strip('"').removeprefix("#")


def _without_all_caps(query: str) -> str:
    """Return a `query` in lower case if it is mostly in capitals.

    An encoder that tells case apart finds less for a query in capitals. Two words may be acronyms.
    """
    is_shouted = len(query.split()) > 2 and sum(map(str.isupper, query)) > 3 * sum(map(str.islower, query))
    return query.lower() if is_shouted else query


@lru_cache(maxsize=20_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(map(without_accents, unicode_words(text))) - stop_words.ENGLISH
