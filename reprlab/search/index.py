"""A collection of documents, ready to be searched."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reprlab.data.cells import cell_text
from reprlab.data.corpus import Corpus
from reprlab.data.documents import Documents
from reprlab.data.new_rows import as_in_training
from reprlab.data.schema import as_texts
from reprlab.data.words import normalise
from reprlab.errors import InputError, suggest
from reprlab.models.base import Model
from reprlab.search.ranking import Ranker

HIT_COLUMNS = ("query", "rank", "id", "score", "passage", "text")


class Index:
    """Searches `documents` with any model of text. A model holds no documents, so they are given here.

    Args:
        model: A trained model. `hybrid` is made for this.
        documents: A corpus, a file, a DataFrame or a list of texts.
        identity: A hash of the model, under which the index is cached between processes.
        keys: How to read `documents`, as for `read_corpus`. By default, the columns are the corpus's.

    Example:
        >>> index = reprlab.Index(reprlab.fit("hybrid", corpus), "tickets.csv", text="body")
        >>> index.search("card was declined", where={"queue": "cards"})
    """

    def __init__(self, model: Model, documents: Any, *, identity: str | None = None, **keys: Any) -> None:
        if model.schema.kind != "text":
            raise InputError(f"The model {model.name} was not trained on text.")
        self.model, self.keys = model, keys
        self.documents = self._read(documents).distinct()
        self.ranker = Ranker(model, model.schema.read(self.documents.texts), identity, self._marks)

    def add(self, documents: Any) -> None:
        """Add more documents. A sentence encoder reads only those that it has not seen."""
        self.documents = self.documents.followed_by(self._read(documents)).distinct()
        self.ranker = Ranker(self.model, self.model.schema.read(self.documents.texts), marks=self._marks)

    def search(self, queries: Any, n: int = 10, where: Mapping[str, Any] | None = None) -> Any:
        """Find the documents that answer each query.

        Args:
            queries: A string, or a list of them.
            n: The most hits for each.
            where: For a column, the value that a hit must have, or a list of values of which it needs one.

        Returns:
            A DataFrame with a row per hit: `query`, `rank`, `id`, `score`, the best `passage`, the whole
            `text`, and the document's other columns. A document with nothing in common is no hit.
        """
        import pandas as pd

        columns = [*HIT_COLUMNS, *map(_free_name, self.documents.columns)]
        return pd.DataFrame(self.hits(queries, n, where), columns=columns)

    def hits(self, queries: Any, n: int = 10, where: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        """Like `search`, as a list of rows."""
        if n < 1:
            raise InputError(f"n: ask for at least one hit, not {n}.")
        asked, documents = as_texts(queries), self.documents
        found = self.ranker.search(asked, n, self._matching(where) if where else None)
        return [
            dict(
                zip(
                    HIT_COLUMNS,
                    (query, rank, documents.ids[row], score, passage, documents.texts[row]),
                    strict=True,
                )
            )
            | {_free_name(name): cell for name, cell in documents.cells[row].items()}
            for query, hits in zip(asked, found, strict=True)
            for rank, (row, score, passage) in enumerate(hits, 1)
        ]

    def _marks(self, row: int) -> str:
        """A bare number as an id may be a row's number, which is no code."""
        own = self.documents.ids[row]
        return " ".join(["" if own.isdecimal() else own, *map(str, self.documents.cells[row].values())])

    def _read(self, documents: Any) -> Documents:
        if isinstance(documents, Documents):
            return documents
        if isinstance(documents, Corpus):
            return Documents.of(documents)
        return as_in_training(Documents.read, documents, self.model.schema.columns, self.keys)

    def _matching(self, where: Mapping[str, Any]) -> np.ndarray:
        documents, chosen = self.documents, np.ones(len(self.documents.ids), bool)
        names = {normalise(name).strip(): name for name in ["id", *documents.columns]}
        for asked, wanted in where.items():
            if (name := names.get(normalise(asked).strip())) is None:
                raise InputError(
                    f"where: the documents have no column {asked!r}. {suggest(asked, names.values())}"
                )
            cells = [row.get(name) for row in documents.cells] if name in documents.columns else documents.ids
            values = _values(wanted)
            chosen &= np.array([not values.isdisjoint(_values(cell)) for cell in cells], bool)
        return chosen


def parse_conditions(conditions: Iterable[str]) -> dict[str, list[str]]:
    """Return `where` for conditions that are written as COLUMN=VALUE."""
    where: dict[str, list[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"where: write COLUMN=VALUE, such as queue=cards, not {condition!r}.")
        where.setdefault(name, []).append(value)
    return where


def _values(cell: Any) -> set[str]:
    """Case and spacing do not count, and a list has each of its items."""
    items = cell if isinstance(cell, list | tuple | set) else [cell]
    texts = (cell_text(str(item) if isinstance(item, dict | list | bytes) else item, "") for item in items)
    return {" ".join(normalise(text).split()).removesuffix(" 00:00:00") for text in texts}


def _free_name(column: str) -> str:
    return f"document_{column}" if column in HIT_COLUMNS else column
