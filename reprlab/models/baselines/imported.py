"""Document vectors or topics that were made elsewhere, to be scored under the same protocol."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from reprlab.data.cells import Wanted, cell_text
from reprlab.data.corpus import Split, TrainingData
from reprlab.data.corpus_options import Encoding
from reprlab.data.download import fetch
from reprlab.data.readers import matrices, tables
from reprlab.data.readers.streams import Input, read_words
from reprlab.data.schema import Kind
from reprlab.data.sources import File
from reprlab.errors import InputError
from reprlab.files import read_json
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.options import Options


class ImportOptions(Options):
    """The options that name a file to import."""

    source: File
    encoding: Encoding = "utf-8"

    @contextmanager
    def opened(self, file: File) -> Iterator[Input]:
        """Yield `file` as an input, fetched into a temporary folder if need be."""
        with tempfile.TemporaryDirectory() as scratch:
            yield Input(fetch(file, Path(scratch)), str(file), self.encoding)


class VectorOptions(ImportOptions):
    """The options of `imported_vectors`."""

    # For an .npy source: each row's id, as a JSON list or one per line.
    ids: File | None = None


class Imported(Model):
    """The base of models that hold another tool's results, and so cannot encode new text."""

    def view_inputs(self, inputs: Any) -> Any:
        raise InputError(f"{self.name} holds what another tool made, so it cannot encode new text.")


@register("imported_vectors")
class ImportedVectors(Imported):
    """A vector for each of the corpus's ids: Parquet or JSON Lines of `id` and `vector`, CSV, or npy."""

    options: VectorOptions
    accepts: ClassVar[tuple[Kind, ...]] = ("text", "binary", "unit", "real")
    encodes = "its corpus"

    def fit(self, data: TrainingData, context: Context) -> None:
        with self.options.opened(self.options.source) as file:
            ids, rows = self._read(file)
        try:
            vectors = np.asarray(rows, np.float32)
        except (TypeError, ValueError):
            vectors = np.zeros(0, np.float32)
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise InputError(f"{file}: every vector must be a list of finite numbers, all of one length.")
        if len(ids) != len(vectors):
            raise InputError(f"{file} has {len(vectors)} vectors, but there are {len(ids)} ids.")
        if repeated := [id_ for id_, uses in Counter(ids).items() if uses > 1]:
            raise InputError(f"{file}: the id {repeated[0]!r} has more than one vector.")
        self.metadata["ids"], self.arrays["vectors"] = ids, vectors
        for split in (data.train, data.validation):
            self.view_split(split)

    def _read(self, file: Input) -> tuple[list[str], Any]:
        suffix = file.path.suffix.lower()
        if suffix == ".npy":
            if self.options.ids is None:
                raise InputError(f"ids: {file} does not say whose its rows are. Name a file of ids.")
            with self.options.opened(self.options.ids) as names:
                ids = read_json(names.path) if names.path.suffix == ".json" else read_words(names)
            return [cell_text(id_, names.name) for id_ in ids], matrices.read_npy(file)
        if suffix in (".csv", ".tsv"):
            vectors, columns = matrices.read_text(file, None, Wanted(("id",)))
            return [id_.strip() for id_ in columns["id"]], vectors
        reader = tables.read_parquet if suffix in (".parquet", ".pq") else tables.read_json_lines
        ids, rows = [], []
        for number, row in reader(file, Wanted(("id", "vector"))):
            ids.append(cell_text(row.get("id"), f"{file}, row {number}"))
            try:
                rows.append(np.array(row.get("vector"), np.float32))
            except (TypeError, ValueError):
                raise InputError(f"{file}, row {number}: the vector is not a list of numbers.") from None
        return ids, rows

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {id_: row for row, id_ in enumerate(self.metadata["ids"])}

    def view_split(self, split: Split) -> np.ndarray:
        if missing := [id_ for id_ in split.ids if id_ not in self._rows]:
            raise InputError(
                f"{self.options.source} has no vector for {len(missing):,} of the corpus's ids, "
                f"such as {missing[0]!r}. Its own first id is {self.metadata['ids'][0]!r}."
            )
        return np.array([self._rows[id_] for id_ in split.ids], int)

    def document_vectors(self, items: np.ndarray) -> np.ndarray:
        return self.arrays["vectors"][items]


@register("imported_topics")
class ImportedTopics(Imported):
    """Lists of words, heaviest first: a topic per line, or JSON as gensim and BERTopic give them."""

    options: ImportOptions
    encodes = "nothing"

    def fit(self, data: TrainingData, context: Context) -> None:
        with self.options.opened(self.options.source) as file:
            text = "".join(file.lines())
        lines = (re.split(r"[\s,;]+", line) for line in text.splitlines() if line.strip())
        listed = _json_topics(text, file) if file.path.suffix.lower() == ".json" else lines
        topics = [list(dict.fromkeys(map(self._spelled, filter(None, words)))) for words in listed]
        if not topics or min(map(len, topics)) < 2:
            raise InputError(f"{file} must hold topics of at least two words each.")
        if not any(word in self.schema.word_ids for topic in topics for word in topic):
            raise InputError(f"{file} has no word of this vocabulary.")
        self.metadata["topics"] = topics

    def _spelled(self, word: str) -> str:
        """Return `word` as the corpus's tokeniser spells it, if that is one token."""
        tokens = [word] if word in self.schema.word_ids else self.schema.tokenize(word)
        return tokens[0] if len(tokens) == 1 else word

    def document_vectors(self, items: Any) -> np.ndarray:
        raise InputError("imported_topics has topics alone, and no document vectors.")

    def topics(self, n: int = 10, *, raw: bool = False) -> list[list[str]]:
        """Return each topic's first `n` words, also those outside the vocabulary."""
        return [topic[:n] for topic in self.metadata["topics"]]

    def topic_weights(self) -> np.ndarray:
        weights = np.zeros((len(self.metadata["topics"]), self.schema.width), np.float32)
        for row, topic in zip(weights, self.metadata["topics"], strict=True):
            for rank, word in enumerate(topic, 1):
                if word in self.schema.word_ids:
                    row[self.schema.word_ids[word]] = rank**-0.5
        return weights


def _json_topics(text: str, file: Input) -> list[list[str]]:
    """Return each topic's words from the JSON `text`.

    A word may come with its weight, and a topic with its number. BERTopic's topic -1 is its outliers.
    """
    try:
        parsed = json.loads(text)
        numbered = parsed.items() if isinstance(parsed, dict) else enumerate(parsed)
        pairs = (topic if isinstance(topic[0], int) else (number, topic) for number, topic in numbered)
        lists = [topic for number, topic in pairs if str(number) != "-1"]
        topics = [[word if isinstance(word, str) else word[0] for word in topic] for topic in lists]
        if str in map(type, lists) or not all(isinstance(word, str) for topic in topics for word in topic):
            raise TypeError("a topic is not a list of words")
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise InputError(f"{file} must hold a list of words for each topic: {error}") from None
    return topics
