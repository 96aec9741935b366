"""The keys of a corpus entry in params.yaml, which are also the keywords of `read_corpus`."""

import codecs
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from reprlab.data.cells import PATH_SEPARATOR
from reprlab.data.packed import Counts
from reprlab.data.schema import Extra, Kind
from reprlab.data.sources import File
from reprlab.data.splits import split_named
from reprlab.data.tokenizers import check_name
from reprlab.options import Fraction, Options

Format = Literal[
    "csv", "tsv", "jsonl", "parquet", "xlsx", "lines", "folders", "orange", "docnade", "docnade_ids", "octis",
    "trees", "matrix", "idx", "beir",
]  # fmt: skip
TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx", "orange")
NUMERIC_FORMATS = ("matrix", "idx")
WHOLE = "all"


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)  # the look-up alone would also pass codecs such as base64
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"no encoding is called {name!r}; try utf-8, utf-16, cp1252 or latin-1") from None


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class CorpusOptions(Options):
    """How a corpus is read, split and tokenised."""

    # A file, or a file for each split.
    source: dict[str, File]
    # A file of labels for each file of `source`.
    label_file: dict[str, File] = Field(default_factory=dict)
    # With `null`, the name of the file tells it.
    format: Format | None = None
    # Of every text file of the corpus.
    encoding: Encoding = "utf-8"
    # The character between a table's fields. With `null`, it is found from the header.
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    # A workbook's sheet. With `null`, it is found from the header.
    sheet: str | None = None
    # With `false`, columns are numbered from 1, and `text` is 1 by default.
    header: bool = True
    # What encloses a field, or `null` for nothing. `auto` is ", which a TSV need not use.
    quote: Literal["auto"] | Annotated[str, Field(pattern=r"^[^\s\w]$")] | None = "auto"

    # The column of texts. Of a list, all but the last are added to `title`.
    text: str = "text"
    # The column of labels, or a list of them.
    label: list[str] = Field(default_factory=list)
    # Label columns from coarse to fine. They make the first label, whose classes are paths: `Core >
    # Graphics`.
    levels: list[str] = Field(default_factory=list)
    # What stands between several labels in one cell.
    label_separator: Annotated[str, Field(min_length=1)] | None = None
    # New names for labels. `null` takes one away.
    label_map: dict[str, str | None] = Field(default_factory=dict)
    # The classes: a list of names, a mapping of names to descriptions, or a file of them. With these, no row
    # needs a label.
    classes: Annotated[list[str] | File | dict[str, str | None] | None, Field(union_mode="left_to_right")] = (
        None
    )
    # Tables, or folders of them, whose confirmed labels relabel the corpus's rows or add to them.
    corrections: list[File] = Field(default_factory=list)
    # The history of its labels. A workspace keeps one in `label_history/`, and sets this itself.
    history: File | None = None
    # The column of a second text. A row is then a pair.
    paired_text: str | None = None
    # The column that says how alike a pair's texts are.
    score: str | None = None
    # A column of numbers or dates.
    time: str | None = None
    # Whether 03/04/2024 is in April. With `null`, the column's other dates must tell.
    day_first: bool | None = None
    # The length of a slice of `time`.
    time_step: PositiveFloat = 1.0
    # The column of the query that a row's text answers, or a list of them.
    query: list[str] = Field(default_factory=list)
    # The column that says how well it does, as a number from 0.
    grade: str | None = None
    # Columns that go before `text`, as further fields of the document.
    title: list[str] = Field(default_factory=list)
    # The column of ids. `auto` uses `id` if there is one, and `null` uses none.
    id: str | None = "auto"
    # The column of splits. `auto` and `null` work as for `id`.
    split: str | None = "auto"
    # A column. Rows with one value in it share a split, as copies of a text always do.
    group: str | None = None

    # If it is drawn: a share below 1, or a number of rows. 0 draws none.
    validation_size: NonNegativeInt | Fraction = 0.1
    # The same, for the test split.
    test_size: NonNegativeInt | Fraction = 0.2
    # Seeds the draw.
    split_seed: NonNegativeInt = 0
    # `auto` holds out the latest rows if there is a `time`, and `random` never does.
    draw: Literal["auto", "random"] = "auto"

    # Whether HTML markup, and footers or preambles that many documents share, are kept from the models.
    clean: bool = True
    # `unicode`, `whitespace`, `characters` or `file.py:function`.
    tokenizer: Annotated[str, AfterValidator(check_name)] = "unicode"
    # `english`, a list, a file with a word per line, or `null`. `auto` is `english` with the `unicode`
    # tokeniser and no fixed vocabulary, and otherwise none.
    stop_words: Literal["auto", "english"] | list[str] | File | None = "auto"
    # A fixed vocabulary: a list, or a file with a word per line.
    vocabulary: list[str] | File | None = None
    # The most words to keep. `null` keeps all.
    vocabulary_size: PositiveInt | None = 5000
    # The fewest training rows that must hold a word. Copies count as one row. With 1, saved models spell out
    # names and numbers that a single row holds.
    min_count: PositiveInt = 2
    # The largest share of documents that may hold a word.
    max_document_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    # How a repeated word counts: `raw`, `log` or `sets`.
    counts: Counts = "raw"

    # For data that is not text: `binary`, `unit` or `real`. With `null`, the training rows decide, and IDX is
    # `unit`.
    values: Literal["binary", "unit", "real"] | None = None
    # Turns values from 0 to 1 into 0s and 1s: `threshold` at one half, `sample` by one seeded draw.
    binarize: Literal["threshold", "sample"] | None = None
    # Of one row of numbers. `[height, width]` makes it an image.
    shape: Annotated[list[PositiveInt], Field(min_length=1, max_length=2)] | None = None

    @field_validator("source", "label_file", mode="before")
    @classmethod
    def _by_split(cls, value: Any) -> Any:
        if value is None:
            return {}
        if not isinstance(value, Mapping) or set(value) & set(File.model_fields):
            return {WHOLE: value}
        if set(value) == {WHOLE}:
            return value
        by_split = {split_named(str(name)): file for name, file in value.items()}
        if len(by_split) < len(value):
            raise ValueError(f"two of {list(value)} name the same split")
        return by_split

    @model_validator(mode="before")
    @classmethod
    def _first_column(cls, values: Any) -> Any:
        return (
            {"text": "1", **values}
            if isinstance(values, Mapping) and values.get("header") is False
            else values
        )

    @model_validator(mode="before")
    @classmethod
    def _several_texts(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and isinstance(texts := values.get("text"), list | tuple) and texts:
            titles = [title] if isinstance(title := values.get("title") or [], str | int) else title
            return {**values, "title": [*titles, *texts[:-1]], "text": texts[-1]}
        return values

    @model_validator(mode="before")
    @classmethod
    def _levels_as_a_label(cls, values: Any) -> Any:
        """Put the levels' joined names first among the labels, in the place of any of the levels."""
        if not isinstance(values, Mapping) or not isinstance(levels := values.get("levels"), list | tuple):
            return values
        if len(levels := list(map(str, levels))) == 1:
            raise ValueError("levels needs at least two columns, from coarse to fine")
        labels = [label] if isinstance(label := values.get("label") or [], str | int) else label
        joined = [PATH_SEPARATOR.join(levels)] * bool(levels)
        return {**values, "label": [*joined, *(name for name in labels if name not in (*joined, *levels))]}

    @field_validator("quote", mode="before")
    @classmethod
    def _no_quote(cls, value: Any) -> Any:
        return None if value in ("none", "null", "") else value

    @field_validator("label", "query", "title", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [] if value is None else [value] if isinstance(value, str | int) else value

    @field_validator("corrections", mode="before")
    @classmethod
    def _as_files(cls, value: Any) -> Any:
        return [] if value is None else value if isinstance(value, list | tuple) else [value]

    @field_validator("stop_words", "vocabulary", "classes", mode="before")
    @classmethod
    def _words(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() == "none":
            return None
        if isinstance(value, set | frozenset):
            return sorted(value)
        if hasattr(value, "tolist") or isinstance(value, tuple):
            return list(value)
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @model_validator(mode="after")
    def _files_agree(self) -> Self:
        if not {WHOLE, "train"} & set(self.source):
            raise ValueError("source needs a train file")
        if self.label_file and set(self.label_file) != set(self.source):
            raise ValueError("label_file needs one file for each file of source")
        if not self.is_numeric and (self.values or self.binarize or self.shape):
            raise ValueError("values, binarize and shape need format: matrix or idx")
        if not self.header and not all(
            name.isdecimal() for name in (self.text, *(self.levels or self.label))
        ):
            raise ValueError("with header: false, text and label are the columns' numbers, from 1")
        if self.quote and self.quote == self.separator:
            raise ValueError("quote and separator must differ")
        if (self.paired_text is None) != (self.score is None):
            raise ValueError("paired_text and score go together")
        if (self.score or self.time) and self.format not in (None, *TABLE_FORMATS):
            raise ValueError(f"score and time are columns, and format: {self.format} has none")
        if (self.query or self.title) and self.format not in (None, *TABLE_FORMATS):
            raise ValueError(f"query and title are columns, and format: {self.format} has none")
        if self.levels and self.format not in (None, *TABLE_FORMATS):
            raise ValueError(f"levels are columns, and format: {self.format} has none")
        if self.group and self.format not in (None, *TABLE_FORMATS, "matrix"):
            raise ValueError(f"group is a column, and format: {self.format} has none")
        if self.classes and self.is_numeric:
            raise ValueError("classes are read as text, so they need a corpus of text")
        if (self.corrections or self.history) and not self.has_plain_texts:
            raise ValueError("corrections and a history need a corpus of single, plain texts")
        if self.grade and not self.query:
            raise ValueError("grade needs query")
        if self.query and self.score:
            raise ValueError("a corpus has queries or scored pairs, not both")
        if self.format == "beir" and set(self.source) != {WHOLE}:
            raise ValueError("format: beir takes one folder or archive, whose qrels give the splits")
        if self.binarize and self.values not in (None, "binary"):
            raise ValueError(f"binarize gives binary values, not {self.values}")
        return self

    @model_validator(mode="before")
    @classmethod
    def _numeric_by_name(cls, values: Any) -> Any:
        """Set a numeric `format` from the source's name.

        Being text or not decides which models suit a corpus, so it is settled before a file is read.
        """
        if isinstance(values, Mapping) and values.get("format") is None:
            source = values.get("source")
            name = str(source.get("train", source) if isinstance(source, Mapping) else source)
            for format_name, pattern in (
                ("idx", r"idx\d-ubyte(\.gz)?\b"),
                ("matrix", r"\.(npy|data|amat)(\.gz)?('|$)"),
            ):
                if re.search(pattern, name):
                    return {**values, "format": format_name}
        return values

    @property
    def id_column(self) -> str:
        """Return the name of the column of ids, or "" if none is used."""
        return "id" if self.id == "auto" else self.id or ""

    @property
    def split_column(self) -> str:
        """Return the name of the column of splits, or "" if none is used."""
        return "split" if self.split == "auto" else self.split or ""

    def columns(self, *content: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the columns that a table must have, and those that are used if it has them."""
        named = {"id": self.id, "split": self.split}
        content = (*content, self.group) if self.group else content
        labels = (*self.levels, *self.label[bool(self.levels) :])
        required = (*content, *labels, *(name for name in named.values() if name and name != "auto"))
        return required, tuple(key for key, name in named.items() if name == "auto")

    @property
    def extras(self) -> tuple[Extra, ...]:
        """Return what each row has beside its text and labels."""
        settings: dict[Extra, Any] = {"score": self.score, "time": self.time, "tree": self.format == "trees"}
        settings["query"] = settings["grade"] = self.query or self.format == "beir"
        return tuple(name for name, given in settings.items() if given)

    @property
    def split_sizes(self) -> dict[str, float]:
        """Return the size to draw for each held-out split."""
        return {"validation": self.validation_size, "test": self.test_size}

    @property
    def holds_out_latest(self) -> bool:
        """Return whether the latest rows are held out, instead of random ones."""
        return bool(self.time) and self.draw == "auto"

    @property
    def is_numeric(self) -> bool:
        """Return whether the rows are numbers, and not text."""
        return self.format in NUMERIC_FORMATS

    @property
    def has_plain_texts(self) -> bool:
        """Return whether each row is one text, and no pair, tree, list of word ids or row of numbers."""
        return not (self.is_numeric or self.score or self.format in ("trees", "docnade_ids"))

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Return the kinds that the data may turn out to be."""
        if not self.is_numeric:
            return ("text",)
        if self.binarize or self.values:
            return (self.values or "binary",)
        return ("unit",) if self.format == "idx" else ("binary", "unit", "real")

    @property
    def may_have_labels(self) -> bool:
        """Return False if the settings alone show that the corpus has no labels."""
        format_has_labels = self.format in (None, "folders", "docnade", "docnade_ids", "octis", "trees")
        return bool(self.label or self.label_file or self.classes or self.corrections) or (
            format_has_labels and self.text == "text"
        )

    @property
    def files(self) -> dict[str, File]:
        """Return every input file, by the key that names it."""
        files = {f"source.{split}": file for split, file in self.source.items()}
        files |= {f"label_file.{split}": file for split, file in self.label_file.items()}
        files |= {f"corrections.{place}": file for place, file in enumerate(self.corrections)}
        lists = {"stop_words": self.stop_words, "vocabulary": self.vocabulary, "classes": self.classes}
        lists["history"] = self.history
        return files | {key: file for key, file in lists.items() if isinstance(file, File)}
