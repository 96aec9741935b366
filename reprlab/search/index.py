"""A collection of documents, ready to be searched."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from reprlab.data.cells import cell_text, column_key
from reprlab.data.corpus import Corpus
from reprlab.data.documents import Documents
from reprlab.data.new_rows import as_in_training
from reprlab.data.readers.rows import parse_labels
from reprlab.data.words import normalise
from reprlab.errors import InputError, suggest
from reprlab.models.base import Model
from reprlab.search.query_files import Queries
from reprlab.search.ranking import Ranker

HIT_COLUMNS = ("query", "rank", "id", "score", "passage", "text")
# Comes first, if the queries have ids.
QUERY_ID = "query_id"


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
        labels = np.ravel(keys.get("label") or []).tolist() if keys.get("label_separator") else []
        # What stands between several labels in one cell, by the column's key.
        self.separators = {column_key(name): keys["label_separator"] for name in labels}
        self._hold(self._read(documents), identity)

    def add(self, documents: Any) -> None:
        """Add documents, which replace the rows that have their ids. An encoder reads only new texts."""
        self._hold(self.documents.updated_by(self._read(documents)))

    def remove(self, ids: Any) -> None:
        """Remove the rows with these `ids`: one, or a list of them. An id that it lacks raises InputError."""
        listed = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        unwanted = {cell_text(id_, "ids") for id_ in listed}
        if missing := unwanted.difference(self.documents.ids):
            raise InputError(f"ids: no document has the id {min(missing)!r}.")
        self._hold(self.documents.without(unwanted))

    def search(self, queries: Any, n: int = 10, where: Mapping[str, Any] | None = None) -> Any:
        """Find the documents that answer each query.

        Args:
            queries: A string, a list of them, a table with a column `query`, or the Path of such a file.
            n: The most hits for each.
            where: For a column, the value that a hit must have, or a list of values of which it needs one.

        Returns:
            A DataFrame with a row per hit: `query`, `rank`, `id`, `score`, the best `passage`, the whole
            `text`, and the document's other columns. Queries with ids add `query_id`. A document with
            nothing in common is no hit.
        """
        import pandas as pd

        asked = Queries.read(queries, self.model.schema.columns)
        id_column = [] if asked.ids is None else [QUERY_ID]
        columns = [*id_column, *HIT_COLUMNS, *map(_free_name, self.documents.columns)]
        return pd.DataFrame(self.hits(asked, n, where), columns=columns)

    def hits(self, queries: Any, n: int = 10, where: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        """Return the hits of `search` as a list of dicts."""
        if n < 1:
            raise InputError(f"n: ask for at least one hit, not {n}.")
        asked, documents = Queries.read(queries, self.model.schema.columns), self.documents
        hits_by_query = self.ranker.search(asked.texts, n, self.matching(where) if where else None)
        records: list[dict[str, Any]] = []
        for number, (query, hits) in enumerate(zip(asked.texts, hits_by_query, strict=True)):
            query_id = {QUERY_ID: asked.ids[number]} if asked.ids else {}
            for rank, (row, score, passage) in enumerate(hits, 1):
                values = (query, rank, documents.ids[row], score, passage, documents.texts[row])
                cells = {_free_name(name): cell for name, cell in documents.cells[row].items()}
                records.append(query_id | dict(zip(HIT_COLUMNS, values, strict=True)) | cells)
        return records

    def _hold(self, documents: Documents, identity: str | None = None) -> None:
        documents = documents.distinct()
        ids = ["" if documents.is_numbered[row] else id_ for row, id_ in enumerate(documents.ids)]

        def marks(row: int) -> str:
            return " ".join([ids[row], *map(str, documents.cells[row].values())])

        self.documents, self.ranker = documents, Ranker(self.model, documents.texts, identity, marks, ids)

    def _read(self, documents: Any) -> Documents:
        if isinstance(documents, Documents):
            return documents
        if isinstance(documents, Corpus):
            return Documents.of(documents)
        return as_in_training(Documents.read, documents, self.model.schema.columns, self.keys)

    def matching(self, where: Mapping[str, Any]) -> np.ndarray:
        """Return whether each document has the values that `where` asks for."""
        documents, chosen = self.documents, np.ones(len(self.documents.ids), bool)
        names = {normalise(name).strip(): name for name in ["id", *documents.columns]}
        for asked, wanted in where.items():
            if (name := names.get(normalise(asked).strip())) is None:
                raise InputError(
                    f"where: the documents have no column {asked!r}. {suggest(asked, names.values())}"
                )
            cells = [row.get(name) for row in documents.cells] if name in documents.columns else documents.ids
            values, separator = _values(wanted), self.separators.get(column_key(name))
            chosen &= np.array(
                [not values.isdisjoint(_values(_items(cell, separator))) for cell in cells], bool
            )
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


def _items(cell: Any, separator: str | None) -> Any:
    """Return a cell of text together with the labels that a corpus would read in it."""
    if isinstance(cell, str) and (separator or cell.startswith(("[", "{"))):
        with suppress(InputError):
            return [cell, *parse_labels(cell, separator, "")]
    return cell


def _values(cell: Any) -> set[str]:
    """Return the values of a cell or of its items, in a form in which case and spacing do not count."""
    items = cell if isinstance(cell, list | tuple | set) else [cell]
    texts = (cell_text(str(item) if isinstance(item, dict | list | bytes) else item, "") for item in items)
    return {" ".join(normalise(text).split()).removesuffix(" 00:00:00") for text in texts}


def _free_name(column: str) -> str:
    return f"document_{column}" if column in (QUERY_ID, *HIT_COLUMNS) else column
