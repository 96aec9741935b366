"""A set of texts, cut into passages and scored by each part of a model. It can be cached as one file."""

import json
import zlib
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array, issparse

from reprlab import cache
from reprlab.data.cleaning import without_markup
from reprlab.data.passages import passages
from reprlab.data.schema import Schema
from reprlab.metrics.inverted_file import InvertedFile
from reprlab.metrics.products import stacked
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Model
from reprlab.models.capabilities import QueryScores, Searches, SearchVectors
from reprlab.progress import progress
from reprlab.search.unrelated import UNRELATED

BLOCK_PASSAGES = 8192
# Part of the key of a cached index. Raise it when the arrays change.
INDEX_VERSION = 3


@dataclass(frozen=True)
class SearchRecipe:
    """How a model scores passages. One that has no `search_recipe` is its own only part."""

    # A model that scores the words of a query, or ranks by a rule of its own.
    words: Any
    # Objects with `passage_vectors` and `query_vectors`.
    views: list[Any]
    # Of the words, and then of each view.
    weights: np.ndarray
    # How much of its nearest rivals' scores a document gains.
    smoothing: float = 0.0
    # Whether the parts' reciprocal ranks are added, and not their standardised scores.
    by_rank: bool = False

    @classmethod
    def of(cls, model: Model) -> "SearchRecipe":
        """Return the recipe that a `model` gives, or else one whose only part is the model."""
        if hasattr(model.require(Searches), "search_recipe"):
            return model.search_recipe()  # type: ignore[attr-defined]
        return (
            cls(model, [], np.ones(1))
            if isinstance(model, QueryScores)
            else cls(None, [model], np.arange(2.0))
        )


def passage_vectors(view: Any, texts: list[str]) -> Any:
    """Return the vector that a model gives each passage that is to be searched."""
    return view.passage_vectors(texts) if isinstance(view, SearchVectors) else view.encode_known(texts)


def query_vectors(view: Any, texts: list[str]) -> Any:
    """Return the vector that a model gives each query. One is encoded sooner than it is looked up."""
    if isinstance(view, SearchVectors):
        return view.query_vectors(texts)
    return view.encode_known(texts) if len(texts) > 1 else view.encode_inputs(texts)


class PassageIndex:
    """The passages of `texts` as the parts of a `recipe` see them.

    A text is read as the user sees it. If the `schema` cuts something from it, it is also read without that,
    so that a footer neither blurs the message nor is lost.

    With an `identity`, which is a hash of the model, the arrays are cached for the next search.
    """

    def __init__(
        self, recipe: SearchRecipe, schema: Schema, texts: list[str], identity: str | None = None
    ) -> None:
        self.recipe, self.schema, self.texts = recipe, schema, texts
        key = ["index", INDEX_VERSION, identity, texts]
        if identity and (cached := cache.file_of(key)):
            self.arrays = load_file(cached)
        else:
            self.arrays = self._built()
            if identity:
                cache.keep_file(key, self._save, identity)
        # Each passage's text, and for each text a number that settles ties whatever the order of the file.
        self.owners, self.lots = self.arrays["owners"], self.arrays["lots"]

    def visible(self, number: int) -> str:
        """Return all that can be seen of a text."""
        return without_markup(self.texts[number]) if self.schema.reads_html else self.texts[number]

    def passage(self, place: int) -> str:
        """Return the text of the passage at `place`."""
        (start, end), owner = self.arrays["spans"][place], self.owners[place]
        is_cleaned = self.arrays["is_cleaned"][place]
        return (self.schema.cleaned(self.texts[owner]) if is_cleaned else self.visible(owner))[start:end]

    @cached_property
    def passages(self) -> list[str]:
        """Return the text of every passage."""
        readings = lru_cache(maxsize=1)(self._readings)  # a text's passages follow each other
        columns = (self.arrays[name].tolist() for name in ("owners", "is_cleaned", "spans"))
        return [
            readings(owner)[is_cleaned][start:end]
            for owner, is_cleaned, (start, end) in zip(*columns, strict=True)
        ]

    @cached_property
    def visible_passages(self) -> list[str]:
        """Return the `passages`, with a blank for each cleaned one, which is quicker and lacks no word."""
        visible = lru_cache(maxsize=1)(self.visible)
        columns = (self.arrays[name].tolist() for name in ("owners", "is_cleaned", "spans"))
        return [
            "" if is_cleaned else visible(owner)[start:end]
            for owner, is_cleaned, (start, end) in zip(*columns, strict=True)
        ]

    @cached_property
    def dense(self) -> InvertedFile | None:
        """Return the views' unit vectors, side by side."""
        names = [field.name for field in fields(InvertedFile)]
        return InvertedFile(*(self.arrays[name] for name in names)) if "rows" in self.arrays else None

    @cached_property
    def terms(self) -> dict[str, int]:
        """Return each term's row in the sparse scores."""
        return {term: row for row, term in enumerate(json.loads(self.arrays["terms"].tobytes()))}

    def sparse_scores(self, rows: Any, weights: Any) -> np.ndarray:
        """Return each passage's score for a query that has these `weights` for these terms or features."""
        values, holders, starts = (self.arrays[name] for name in ("data", "indices", "indptr"))
        scores = np.zeros(len(self.owners), np.float32)
        for row, weight in zip(rows, weights, strict=True):
            span = slice(starts[row], starts[row + 1])
            scores[holders[span]] += weight * values[span]
        return scores

    def _readings(self, number: int) -> tuple[str, str]:
        return self.visible(number), self.schema.cleaned(self.texts[number])

    def _built(self) -> dict[str, np.ndarray]:
        pieces, owners, spans, are_cleaned, lots = [], [], [], [], []
        for number in range(len(self.texts)):
            readings = self._readings(number)
            lots.append(zlib.crc32(readings[-1].encode(errors="replace")))
            for is_cleaned, text in enumerate(dict.fromkeys(readings)):
                end = 0
                for piece in passages(text) if text.strip() else []:
                    end = text.index(piece, end) + len(piece)
                    pieces.append(piece)
                    owners.append(number)
                    spans.append((end - len(piece), end))
                    are_cleaned.append(is_cleaned)
        arrays = {"owners": np.array(owners, np.int64), "spans": np.array(spans, np.int64)}
        arrays["is_cleaned"] = np.array(are_cleaned, bool)
        arrays["lots"] = np.array(lots, np.int64)
        if pieces and hasattr(self.recipe.words, "weights"):
            terms, by_term = self.recipe.words.weights(pieces)
            arrays |= _parts(by_term) | {"terms": np.frombuffer(json.dumps(terms).encode(), np.uint8)}
        vectors = [_vectors(view, pieces) for view in self.recipe.views] if pieces else []
        if vectors and issparse(vectors[0]):
            return arrays | _parts(csr_array(vectors[0].T))
        if vectors:
            arrays["unrelated"] = np.asarray(unit_rows(passage_vectors(self.recipe.views[0], UNRELATED)))
            # These give the mean and the spread of a query's cosines without computing them all.
            for number, rows in enumerate(vectors if self.recipe.words else []):
                centre = arrays[f"mean{number}"] = rows.mean(axis=0, dtype=float).astype(np.float32)
                sample = rows[:: 1 + len(rows) // 20_000] - centre
                arrays[f"covariance{number}"] = sample.T @ sample / np.float32(len(sample))
            arrays["view_edges"] = np.cumsum([0, *(rows.shape[1] for rows in vectors)])
            arrays |= vars(InvertedFile.build(np.hstack(vectors) if len(vectors) > 1 else vectors[0]))
        return arrays

    def _save(self, path: Path) -> None:
        save_file({name: np.asarray(array, order="C") for name, array in self.arrays.items()}, path)


def _parts(matrix: csr_array) -> dict[str, np.ndarray]:
    return {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}


def _vectors(view: Any, pieces: list[str]) -> Any:
    starts = progress(range(0, len(pieces), BLOCK_PASSAGES), "indexing", delay=2)
    blocks = [unit_rows(passage_vectors(view, pieces[start : start + BLOCK_PASSAGES])) for start in starts]
    return stacked(blocks)
