"""What a model must know about its data to take new input: it travels with the corpus and the model."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from reprlab.data.cells import Wanted, cell_text, joined_fields, whole_characters
from reprlab.data.cleaning import without_boilerplate, without_markup
from reprlab.data.packed import Counts, Packed
from reprlab.data.tokenizers import check_size, find_tokenizer
from reprlab.data.words import DOTTED_I
from reprlab.errors import InputError

# `unit` is real values from 0 to 1, such as grey levels, which Bernoulli units can take as probabilities.
Kind = Literal["text", "binary", "unit", "real"]
# What a row may have beside text and labels: its pair's score, its time slice, its parse tree, and a query
# that it answers, with a grade for how well.
Extra = Literal["score", "time", "tree", "query", "grade"]
# Documents, or a float32 matrix with one flat example per row. Both take `len` and `[rows]`.
Items: TypeAlias = Packed | np.ndarray


@dataclass
class Schema:
    """The kind of a corpus's data, and how raw input becomes the items that a model reads."""

    kind: Kind = "text"
    vocabulary: list[str] = field(default_factory=list)
    tokenizer: str = "unicode"
    counts: Counts = "raw"
    # Of one example that is not text: [features] or [height, width].
    shape: list[int] = field(default_factory=list)
    # The columns that are joined into a text, of which the last is the body. Format 1 names none.
    columns: list[str] = field(default_factory=list)
    # Whether HTML is read as a browser shows it, and the hashes of the boilerplate that is taken out.
    reads_html: bool = False
    boilerplate: list[int] = field(default_factory=list)

    @property
    def width(self) -> int:
        """Return the vocabulary size, or the number of features."""
        return len(self.vocabulary) if self.kind == "text" else math.prod(self.shape)

    @cached_property
    def word_ids(self) -> dict[str, int]:
        """Return each word's place in the vocabulary."""
        ids = {word: index for index, word in enumerate(self.vocabulary)}
        # The first release left the dot of İ on its lower case, and its models must still find those words.
        return {word.replace(DOTTED_I, "i"): index for word, index in ids.items() if DOTTED_I in word} | ids

    def tokenize(self, text: str) -> list[str]:
        """Split `text` into words with the corpus's tokeniser."""
        return find_tokenizer(self.tokenizer, trusted=False)(text)

    def texts(self, inputs: Any) -> list[str]:
        """Return a text for each of `inputs`. Of a table, the columns that training read are joined."""
        names = list(inputs if isinstance(inputs, Mapping) else getattr(inputs, "columns", ()))
        if not self.columns or len(names) < 2:
            return as_texts(inputs)
        places = Wanted(tuple(self.columns)).locate(names, "The table")
        fields = [inputs[names[places[name]]] for name in self.columns]
        rows = zip(*([column] if isinstance(column, str) else column for column in fields), strict=True)
        return as_texts([joined_fields([cell_text(cell, "The table") for cell in row]) for row in rows])

    def cleaned(self, text: str) -> str:
        """Return `text` as models read it."""
        return without_boilerplate(without_markup(text) if self.reads_html else text, self._boilerplate)

    def read(self, inputs: Any) -> list[str]:
        """Return new `inputs` as texts, joined and cleaned as those of training were."""
        return list(map(self.cleaned, self.texts(inputs)))

    @cached_property
    def _boilerplate(self) -> frozenset[int]:
        return frozenset(self.boilerplate)

    def prepare(self, inputs: Any) -> Items:
        """Return raw texts or rows as the corpus would have stored them. Unknown words are left out."""
        if self.kind != "text":
            return self._prepare_matrix(inputs)
        tokenize, ids = find_tokenizer(self.tokenizer, trusted=False), self.word_ids
        return Packed.from_lists([ids[w] for w in tokenize(text) if w in ids] for text in as_texts(inputs))

    def _prepare_matrix(self, inputs: Any) -> np.ndarray:
        try:
            matrix = np.asarray(inputs, np.float32)
        except (TypeError, ValueError):
            raise InputError(f"This model takes rows of {self.width} numbers, not text.") from None
        if matrix.ndim < 2 or math.prod(matrix.shape[1:]) != self.width or not np.isfinite(matrix).all():
            raise InputError(
                f"This model takes rows of {self.width} finite numbers; got shape {matrix.shape}."
            )
        if self.kind != "real" and matrix.size and not 0 <= matrix.min() <= matrix.max() <= 1:
            raise InputError(
                f"This model takes values from 0 to 1; got {matrix.min():g} to {matrix.max():g}."
            )
        return (matrix.round() if self.kind == "binary" else matrix).reshape(len(matrix), self.width)


def as_texts(inputs: Iterable[Any]) -> list[str]:
    """Return `inputs` as a list of strings. One string is one text, and a missing value is an empty one."""
    if isinstance(inputs, Mapping):
        if len(inputs) != 1:
            raise InputError(f"Expected one column of texts, but got a dict with {len(inputs)} keys.")
        return as_texts(*inputs.values())
    if getattr(inputs, "ndim", 1) != 1:
        table = np.asarray(inputs, dtype=object)
        if table.shape[1:] != (1,):
            raise InputError(f"Expected one column of texts, but got a table of shape {table.shape}.")
        inputs = table[:, 0]
    texts = []
    for number, text in enumerate([inputs] if isinstance(inputs, str) else inputs, 1):
        if text is None or type(text).__name__ == "NAType" or (isinstance(text, float) and math.isnan(text)):
            text = ""
        if not isinstance(text, str):
            raise InputError(f"Text {number} is of type {type(text).__name__}, not a string.")
        check_size(text, f"Text {number}")
        texts.append(whole_characters(text))
    return texts
