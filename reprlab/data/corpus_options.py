"""The keys of a corpus entry in params.yaml, which are also the keywords of `read_corpus`."""

import codecs
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from reprlab.data.packed import Counts
from reprlab.data.sources import File
from reprlab.data.splits import split_named
from reprlab.data.tokenizers import check_name
from reprlab.options import Fraction, Options

Format = Literal[
    "csv", "tsv", "jsonl", "parquet", "xlsx", "lines", "folders", "orange", "docnade", "docnade_ids", "octis"
]
WHOLE = "all"


class CorpusOptions(Options):
    # Both map a split's name, or WHOLE, to its file.
    source: dict[str, File]
    label_file: dict[str, File] = Field(default_factory=dict)
    format: Format | None = None
    encoding: str = "utf-8"
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    sheet: str | None = None

    text: str = "text"
    label: list[str] = Field(default_factory=list)
    label_separator: Annotated[str, Field(min_length=1)] | None = None
    id: str | None = "auto"
    split: str | None = "auto"

    validation_size: NonNegativeInt | Fraction = 0.1
    test_size: NonNegativeInt | Fraction = 0.2
    split_seed: NonNegativeInt = 0

    tokenizer: Annotated[str, AfterValidator(check_name)] = "unicode"
    stop_words: Literal["auto", "english"] | list[str] | File | None = "auto"
    vocabulary: list[str] | File | None = None
    vocabulary_size: PositiveInt | None = 5000
    min_count: PositiveInt = 1
    max_document_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    counts: Counts = "raw"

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

    @field_validator("label", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [] if value is None else [value] if isinstance(value, str | int) else value

    @field_validator("stop_words", "vocabulary", mode="before")
    @classmethod
    def _words(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() == "none":
            return None
        if isinstance(value, set | frozenset):
            return sorted(value)
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)  # the look-up alone would also pass codecs such as base64
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(
                f"no encoding is called {name!r}; try utf-8, utf-16, cp1252 or latin-1"
            ) from None

    @model_validator(mode="after")
    def _files_agree(self) -> Self:
        if not {WHOLE, "train"} & set(self.source):
            raise ValueError("source needs a train file")
        if self.label_file and set(self.label_file) != set(self.source):
            raise ValueError("label_file needs one file for each file of source")
        return self

    @property
    def may_have_labels(self) -> bool:
        """False when the settings alone show that it has none."""
        is_table = self.text != "text" or self.format in (
            "csv",
            "tsv",
            "jsonl",
            "parquet",
            "xlsx",
            "lines",
            "orange",
        )
        return bool(self.label or self.label_file) or not is_table

    @property
    def files(self) -> dict[str, File]:
        """Every input file, by the key that names it."""
        files = {f"source.{split}": file for split, file in self.source.items()}
        files |= {f"label_file.{split}": file for split, file in self.label_file.items()}
        lists = {"stop_words": self.stop_words, "vocabulary": self.vocabulary}
        return files | {key: file for key, file in lists.items() if isinstance(file, File)}
