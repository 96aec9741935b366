"""A corpus in memory and on disk. The folder's format is described in docs/formats.md."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from reprlab.data.copies import copy_groups
from reprlab.data.packed import Packed
from reprlab.data.schema import Extra, Items, Schema
from reprlab.data.splits import SPLITS
from reprlab.errors import InputError
from reprlab.files import hash_json, read_versioned, replacing_folder, write_json
from reprlab.privacy import withheld_bits, withhold_below

FORMAT_VERSION = 3
# The column of group numbers. Format 1 lacks it.
GROUP = "group"
# The column of texts as they were written. A corpus has it only if cleaning changed any.
WRITTEN = "written"
# The column that marks the rows whose labels are not simply the export's, and its marks. docs/formats.md
# explains them.
CORRECTED = "corrected"
ADDED, REFUSED, PICKED, RELABELLED, UNCONFIRMED = "added", "refused", "picked", "relabelled", "unconfirmed"
CHECKED = "checked"
# Such rows are no fair sample of the corpus's text, so they are not held out.
TRAINING_MARKS = (ADDED, REFUSED, PICKED, UNCONFIRMED, CHECKED)
SAVED_NAMES = (
    "corpus.json", "report.json", *(f"{split}.{kind}" for split in SPLITS for kind in ("*.npy", "parquet")),
)  # fmt: skip
LABEL_PREFIX = "label:"
# The label of a text that belongs to no class, in any case.
NO_CLASS = "none of these"
EXTRA_KEYS = {
    "score": "paired_text and score",
    "time": "time",
    "tree": "format to trees",
    "query": "query, or its format to beir",
    "grade": "query, or its format to beir",
}


def rows_of_groups(groups: np.ndarray, size: int) -> np.ndarray:
    """Return the row numbers of these `groups`, each of which is `size` consecutive rows."""
    return (groups[:, None] * size + np.arange(size)).ravel()


@dataclass(frozen=True, eq=False)
class Split:
    """Examples, and a table with one row for each: `id`, `text`, and a `label:<name>` per label column."""

    items: Items
    # A stored table is read a column at a time, so training never pays for the raw text.
    table: Mapping[str, Sequence[Any]] | Path
    label_columns: tuple[str, ...] = ()
    # More columns of the table. With `score`, rows 2i and 2i + 1 are a pair, and both hold its score.
    extras: tuple[Extra, ...] = ()
    # The classes of the first label column that the user named, each with its description or "".
    classes: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def documents(self) -> Packed:
        """Return the word ids of a split of text."""
        assert isinstance(self.items, Packed)
        return self.items

    @property
    def ids(self) -> list[str]:
        """Return each row's id."""
        return self.column("id")

    @property
    def texts(self) -> list[str]:
        """Return the texts as models read them."""
        return self.column("text")

    @property
    def written(self) -> list[str]:
        """Return the texts as the user wrote them, before cleaning."""
        return self.column(WRITTEN if WRITTEN in self.column_names else "text")

    @property
    def groups(self) -> np.ndarray:
        """Return a number for each row, which it shares with its copies and with rows of its `group`."""
        if GROUP in self.column_names:
            return np.array(self.column(GROUP), np.int64)
        return copy_groups(self.texts) if isinstance(self.items, Packed) else np.arange(len(self))

    @property
    def corrected(self) -> list[str]:
        """Return each row's mark, such as `added` or `relabelled`, or "" if it is as the export has it."""
        return self.column(CORRECTED) if CORRECTED in self.column_names else [""] * len(self)

    @property
    def fingerprint(self) -> str:
        """Return a hash of the texts in their order, which says whether stored row numbers still hold."""
        return hash_json(self.texts)

    @property
    def column_names(self) -> list[str]:
        """Return the names of the table's columns."""
        if not isinstance(self.table, Path):
            return list(self.table)
        from pyarrow.parquet import read_schema

        return read_schema(self.table).names

    def extra(self, name: Extra) -> list[Any]:
        """Return the extra column `name`, or raise InputError that says which corpus key gives it."""
        if name not in self.extras:
            raise InputError(f"These rows have no {name}. Set the corpus's {EXTRA_KEYS[name]}.")
        return self.column(name)

    def labels(self, column: str | None = None) -> list[list[str]]:
        """Return each example's labels, from the first label column unless one is named."""
        if not self.label_columns:
            return [[] for _ in range(len(self))]
        return self.column(LABEL_PREFIX + (column or self.label_columns[0]))

    def column(self, name: str) -> list[Any]:
        """Return one column of the table."""
        if not isinstance(self.table, Path):
            return list(self.table[name])
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile

        try:
            with ParquetFile(self.table) as file:
                return file.read(columns=[name]).column(name).to_pylist()
        except (ArrowException, OSError) as error:
            raise InputError(f"{self.table} is damaged: {error}") from None

    def sampled_rows(self, limit: int, seed: int) -> np.ndarray:
        """Return the numbers of all rows, or of `limit` random ones. A pair stays whole."""
        if len(self) <= limit:
            return np.arange(len(self))
        size = 2 if "score" in self.extras else 1
        drawn = np.random.default_rng(seed).choice(len(self) // size, -(-limit // size), replace=False)
        return rows_of_groups(np.sort(drawn), size)

    def sample(self, limit: int, seed: int) -> Split:
        """Return the split itself if it has at most `limit` rows, and otherwise its `sampled_rows`."""
        return self if len(self) <= limit else self.take(self.sampled_rows(limit, seed))

    def take(self, rows: np.ndarray) -> Split:
        """Return a split of these `rows`."""
        columns, chosen = ((name, self.column(name)) for name in self.column_names), rows.tolist()
        table = {name: [values[row] for row in chosen] for name, values in columns}
        return replace(self, items=self.items[rows], table=table)

    def followed_by(self, other: Split) -> Split:
        """Return a split of these rows, and then those of `other`."""
        parts: Any = (self.items, other.items)
        items = Packed.join(parts) if isinstance(self.items, Packed) else np.concatenate(parts)
        table = {name: self.column(name) + other.column(name) for name in self.column_names}
        return replace(self, items=items, table=table)


@dataclass(frozen=True)
class TrainingData:
    """All that a model may see while it learns. The test split is not in it."""

    train: Split
    validation: Split

    def without_checks(self) -> TrainingData:
        """Return the same rows without the labels of random checks, which must stay able to test a router."""
        if CHECKED not in (marks := self.train.corrected):
            return self
        table = {name: self.train.column(name) for name in self.train.column_names}
        for name in (LABEL_PREFIX + column for column in self.train.label_columns):
            table[name] = [
                [] if mark == CHECKED else row for row, mark in zip(table[name], marks, strict=True)
            ]
        return replace(self, train=replace(self.train, table=table))

    def without_labels(self) -> TrainingData:
        """Return the same rows with their labels hidden. Scores, queries and trees are labels too."""
        extras = tuple(name for name in self.train.extras if name == "time")
        return TrainingData(
            *(replace(s, label_columns=(), extras=extras, classes={}) for s in (self.train, self.validation))
        )


@dataclass(frozen=True, eq=False)
class Corpus:
    """Three splits and the schema that they share. `reprlab.read_corpus` makes one."""

    schema: Schema
    train: Split
    validation: Split
    test: Split
    report: dict[str, Any] = field(default_factory=dict)
    # The local files that its text was read from. A saved copy is no more readable than they are.
    sources: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}={len(split)}" for name, split in self.splits.items())
        return f"Corpus({self.schema.kind}, width={self.schema.width}, {sizes})"

    @property
    def splits(self) -> dict[str, Split]:
        """Return the three splits by name."""
        return {name: getattr(self, name) for name in SPLITS}

    @property
    def vocabulary(self) -> list[str]:
        """Return the words, in the order of their ids."""
        return self.schema.vocabulary

    @cached_property
    def trains_on_every_document(self) -> bool:
        """Return whether only queries are held out, so that no document is new to a model."""
        if "query" not in self.train.extras:
            return False
        return {*self.validation.texts, *self.test.texts} <= {*self.train.texts}

    def repeats(self, name: str) -> np.ndarray:
        """Return whether each row of a split has a copy, or a row of its group, in an earlier split."""
        split, earlier = self.splits[name], list(self.splits.values())[: SPLITS.index(name)]
        if GROUP not in split.column_names:
            return np.zeros(len(split), bool)
        return np.isin(split.groups, np.concatenate([other.groups for other in earlier]))

    @property
    def spare_labels(self) -> Split:
        """Return the test rows if they were drawn, and otherwise no rows.

        A router learns from them too, once it has been scored.
        """
        return self.test if "test" in self.report.get("drawn", ()) else self.test.take(np.arange(0))

    @property
    def is_split_by_time(self) -> bool:
        """Return whether its held-out rows were drawn as the latest."""
        return bool(self.report.get("latest_held_out") and self.report["drawn"])

    def read_by(self, schema: Schema) -> Corpus:
        """Return the same rows as a model with another `schema` reads them."""
        if schema.kind != "text" or self.schema.kind != "text" or schema == self.schema:
            return self
        splits: Any = {
            name: replace(split, items=schema.prepare(split.texts)) for name, split in self.splits.items()
        }
        return replace(self, schema=schema, **splits)

    def for_training(self, *, labels: bool) -> TrainingData:
        """Return the training and validation splits, with or without their `labels`."""
        data = TrainingData(self.train, self.validation)
        return data if labels else data.without_labels()

    def save(self, path: str | Path) -> None:
        """Write the corpus to the folder `path`."""
        with replacing_folder(Path(path), SAVED_NAMES) as folder:
            header = {
                "schema": asdict(self.schema),
                "label_columns": self.train.label_columns,
                "extras": self.train.extras,
                "classes": dict(self.train.classes),
            }
            write_json(folder / "corpus.json", {"format_version": FORMAT_VERSION, **header})
            write_json(folder / "report.json", {"format_version": FORMAT_VERSION, **self.report})
            for name, split in self.splits.items():
                if isinstance(split.items, Packed):
                    np.save(folder / f"{name}.tokens.npy", split.items.tokens)
                    np.save(folder / f"{name}.offsets.npy", split.items.offsets)
                else:
                    np.save(folder / f"{name}.matrix.npy", split.items)
                _save_table(split.table, folder / f"{name}.parquet")
            withhold_below(withheld_bits(self.sources, Path(path)), folder)

    @classmethod
    def load(cls, path: str | Path) -> Corpus:
        """Open the folder that `save` wrote. The arrays are mapped, not read."""
        folder = Path(path).resolve()
        header = read_versioned(folder / "corpus.json", "packed corpus", FORMAT_VERSION)
        report = read_versioned(folder / "report.json", "packed corpus", FORMAT_VERSION)
        del report["format_version"]
        try:
            schema, label_columns = Schema(**header["schema"]), tuple(header["label_columns"])
            extras = tuple(header.get("extras", ()))
        except (KeyError, TypeError) as error:
            raise InputError(f"{folder / 'corpus.json'} is damaged: {error}") from None

        def mapped(name: str) -> np.ndarray:
            try:
                return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            except (OSError, ValueError, EOFError) as error:
                raise InputError(f"{folder / name}.npy is damaged: {error}") from None

        def split(name: str) -> Split:
            is_text = schema.kind == "text"
            items = (
                Packed(mapped(f"{name}.tokens"), mapped(f"{name}.offsets"))
                if is_text
                else mapped(f"{name}.matrix")
            )
            return Split(items, folder / f"{name}.parquet", label_columns, extras, header.get("classes", {}))

        return cls(schema, split("train"), split("validation"), split("test"), report, (folder,))


def _save_table(table: Mapping[str, Sequence[Any]] | Path, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pq.read_table(table) if isinstance(table, Path) else pa.table(dict(table)), path)
