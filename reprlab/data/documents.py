"""Documents as the user knows them: under the user's ids, and with all their columns."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from reprlab.data.build import opened_source, source_inputs
from reprlab.data.cells import RAW_COLUMN, cell_text, column_key
from reprlab.data.corpus import UNCONFIRMED, Corpus
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.readers.layout import source_documents
from reprlab.data.readers.rows import Rows
from reprlab.data.tokenizers import check_size


@dataclass(frozen=True)
class Documents:
    """Documents as lists with an entry for each. A row without an id has its number."""

    ids: list[str]
    texts: list[str]
    # The columns other than the id and the text.
    cells: list[dict[str, Any]]
    # Whether its id is only its row's number. Unless that is given, the ids are the user's.
    is_numbered: list[bool] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.is_numbered.extend([False] * (len(self.ids) - len(self.is_numbered)))

    @classmethod
    def read(cls, source: Any, **keys: Any) -> "Documents":
        """Read a file in any corpus format, a DataFrame or a list, under these corpus `keys`."""
        with opened_source(source, {"split": None, **keys}) as (options, paths):
            return cls.in_files(options, paths)

    @classmethod
    def in_files(cls, options: CorpusOptions, paths: Mapping[str, Path]) -> "Documents":
        """Read a corpus's documents. `paths` holds a local copy of each of `options.files`."""
        documents, seen = cls([], [], []), set()
        # A judgement belongs to its row, and not to the document, which has a row for each.
        read = (options.text, options.id_column, *options.query, options.grade or "")
        left_out = set(map(column_key, read))
        for split, number, row in source_documents(
            options, source_inputs(options, paths), Rows(), whole_rows=True
        ):
            check_size(text := cell_text(row.text, row.where), row.where)
            if not (options.query and text in seen):
                seen.add(text)
                documents.ids.append(row.id_in(split, number))
                documents.is_numbered.append(not cell_text(row.id, row.where))
                documents.texts.append(text)
                cells = (row.cells or row.labels).items()
                documents.cells.append(
                    {
                        name.replace(RAW_COLUMN, " "): cell
                        for name, cell in cells
                        if column_key(name) not in left_out
                    }
                )
        return documents

    @classmethod
    def of(cls, corpus: Corpus) -> "Documents":
        """Return a corpus's documents. Of their columns, it has kept only the labels."""
        documents = cls([], [], [])
        for split in corpus.splits.values():
            documents.ids.extend(split.ids)
            documents.is_numbered.extend([corpus.report.get("numbered", False)] * len(split))
            documents.texts.extend(split.written)
            labels = {column: split.labels(column) for column in split.label_columns}
            documents.cells.extend(
                {column: rows[row] for column, rows in labels.items()} for row in range(len(split))
            )
        return documents.distinct(by_text="query" in corpus.train.extras)

    def corrected_as(self, corpus: Corpus) -> "Documents":
        """Return these with the labels and the rows that corrections have given a `corpus` of them."""
        merged = Documents(self.ids[:], self.texts[:], self.cells[:], self.is_numbered[:])
        places = {key: place for place, key in enumerate(zip(self.ids, self.texts, strict=True))}
        for split in corpus.splits.values():
            spelled = {column_key(name): name for name in self.columns}
            labels = {spelled.get(column_key(name), name): split.labels(name) for name in split.label_columns}
            for row, (mark, id_, text) in enumerate(
                zip(split.corrected, split.ids, split.written, strict=True)
            ):
                if mark and (place := places.setdefault((id_, text), len(merged.ids))) == len(merged.ids):
                    merged.ids.append(id_)
                    merged.texts.append(text)
                    merged.cells.append({})
                    merged.is_numbered.append(False)
                if mark and mark != UNCONFIRMED:
                    corrected = {
                        name: rows[row][0] if len(rows[row]) == 1 else rows[row]
                        for name, rows in labels.items()
                    }
                    merged.cells[place] = merged.cells[place] | corrected
        return merged

    @cached_property
    def columns(self) -> list[str]:
        """Return the names of the columns other than the id and the text."""
        return list(dict.fromkeys(name for row in self.cells for name in row))

    def distinct(self, *, by_text: bool = False) -> "Documents":
        """Return each document once. Two rows are one document if they share their id and their text."""
        keys: Iterable[Any] = self.texts if by_text else zip(self.ids, self.texts, strict=True)
        rows = sorted({key: row for row, key in reversed(list(enumerate(keys)))}.values())
        return self._take(rows)

    def updated_by(self, other: "Documents") -> "Documents":
        """Return these and then the `other`, which replace the rows that have their ids.

        A row's number is no id: it replaces nothing, and the `other`'s numbers go on from these.
        """
        given = {id_ for id_, is_number in zip(other.ids, other.is_numbered, strict=True) if not is_number}
        kept = self._take(
            [row for row, id_ in enumerate(self.ids) if self.is_numbered[row] or id_ not in given]
        )
        numbers = (id_ for id_, is_number in zip(self.ids, self.is_numbered, strict=True) if is_number)
        last, taken = max([len(self.ids), *map(int, filter(str.isdecimal, numbers))]), {*self.ids, *given}
        free = (number for number in map(str, count(last + 1)) if number not in taken)
        ids = [next(free) if other.is_numbered[row] else id_ for row, id_ in enumerate(other.ids)]
        return Documents(
            kept.ids + ids,
            kept.texts + other.texts,
            kept.cells + other.cells,
            kept.is_numbered + other.is_numbered,
        )

    def without(self, ids: Collection[str]) -> "Documents":
        """Return these without the rows that have these `ids`."""
        return self._take([row for row, id_ in enumerate(self.ids) if id_ not in ids])

    def _take(self, rows: list[int]) -> "Documents":
        columns: Any = (self.ids, self.texts, self.cells, self.is_numbered)
        return Documents(*([column[row] for row in rows] for column in columns))
