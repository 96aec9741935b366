"""Documents as their owner knows them: under her ids, and with all their columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from reprlab.data.build import opened_source, source_inputs
from reprlab.data.cells import OWN, cell_text, column_key
from reprlab.data.corpus import Corpus
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.readers.layout import source_documents
from reprlab.data.readers.rows import Rows
from reprlab.data.tokenizers import check_size


@dataclass(frozen=True)
class Documents:
    """Each list has an entry for every document. A row without an id has its number."""

    ids: list[str]
    texts: list[str]
    # The columns other than the id and the text.
    cells: list[dict[str, Any]]

    @classmethod
    def read(cls, source: Any, **keys: Any) -> "Documents":
        """Read a file in any corpus format, a DataFrame or a list, under these corpus `keys`."""
        with opened_source(source, {"split": None, **keys}) as (options, paths):
            return cls.in_files(options, paths)

    @classmethod
    def in_files(cls, options: CorpusOptions, paths: Mapping[str, Path]) -> "Documents":
        """`paths` holds a local copy of each of `options.files`."""
        found, seen = cls([], [], []), set()
        # A judgement belongs to its row, and not to the document, which has a row for each.
        read = (options.text, options.id_column, *options.query, options.grade or "")
        left_out = set(map(column_key, read))
        for split, number, row in source_documents(
            options, source_inputs(options, paths), Rows(), whole_rows=True
        ):
            check_size(text := cell_text(row.text, row.where), row.where)
            if not (options.query and text in seen):
                seen.add(text)
                found.ids.append(row.id_in(split, number))
                found.texts.append(text)
                cells = (row.cells or row.labels).items()
                found.cells.append(
                    {name.replace(OWN, " "): cell for name, cell in cells if column_key(name) not in left_out}
                )
        return found

    @classmethod
    def of(cls, corpus: Corpus) -> "Documents":
        """Return a corpus's documents. Of their columns, it has kept only the labels."""
        found = cls([], [], [])
        for split in corpus.splits.values():
            found.ids.extend(split.ids)
            found.texts.extend(split.written)
            labels = {column: split.labels(column) for column in split.label_columns}
            found.cells.extend(
                {column: own[row] for column, own in labels.items()} for row in range(len(split))
            )
        return found.distinct(by_text="query" in corpus.train.extras)

    def corrected_as(self, corpus: Corpus) -> "Documents":
        """Return these with the labels and the rows that corrections have given a `corpus` of them."""
        found = Documents(self.ids[:], self.texts[:], self.cells[:])
        places = {key: place for place, key in enumerate(zip(self.ids, self.texts, strict=True))}
        for split in corpus.splits.values():
            spelled = {column_key(name): name for name in self.columns}
            labels = {spelled.get(column_key(name), name): split.labels(name) for name in split.label_columns}
            for row, (mark, *key) in enumerate(zip(split.corrected, split.ids, split.written, strict=True)):
                if mark and (place := places.setdefault((key[0], key[1]), len(found.ids))) == len(found.ids):
                    found.ids.append(key[0])
                    found.texts.append(key[1])
                    found.cells.append({})
                if mark:
                    own = {
                        name: rows[row][0] if len(rows[row]) == 1 else rows[row]
                        for name, rows in labels.items()
                    }
                    found.cells[place] = found.cells[place] | own
        return found

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.cells for name in row))

    def distinct(self, *, by_text: bool = False) -> "Documents":
        """Return each document once. Two rows are one document if they share their id and their text."""
        keys: Iterable[Any] = self.texts if by_text else zip(self.ids, self.texts, strict=True)
        rows = sorted({key: row for row, key in reversed(list(enumerate(keys)))}.values())
        return Documents(*([own[row] for row in rows] for own in (self.ids, self.texts, self.cells)))

    def followed_by(self, other: "Documents") -> "Documents":
        """Return these and then the `other`. If that has only row numbers for ids, they go on from these."""
        numbers = [str(row) for row in range(1, len(other.ids) + 1)]
        is_numbered = other.ids == numbers and not set(numbers).isdisjoint(self.ids)
        ids = [str(len(self.ids) + int(number)) for number in numbers] if is_numbered else other.ids
        return Documents(self.ids + ids, self.texts + other.texts, self.cells + other.cells)
