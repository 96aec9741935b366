"""The replicated Siamese LSTM for queries and documents of several fields (Gupta, Andrassy and
Schütze 2018).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from reprlab.data.cells import FIELD_BREAK
from reprlab.data.corpus import Split, TrainingData
from reprlab.data.packed import Packed
from reprlab.errors import InputError
from reprlab.models.base import Context
from reprlab.models.registry import register
from reprlab.models.sequence.base import SequenceModel, SequenceOptions
from reprlab.models.sequence.siamese import START_SCALE
from reprlab.training.trainer import Phase

QUERY_BLOCK = 64


class ReplicatedSiameseOptions(SequenceOptions):
    """The options of `replicated_siamese`."""

    # Each side is cut at its first blank lines into this many fields.
    query_fields: PositiveInt = Field(1, le=8)
    document_fields: PositiveInt = Field(1, le=8)
    # What a field is compared by, beside the LSTM's state: the mean of its words' vectors, and its topics,
    # which are a hidden layer over its bag of words.
    channels: list[Literal["words", "topics"]] = ["words", "topics"]
    # The words of a field that are read.
    max_words: PositiveInt = 64


@dataclass(frozen=True)
class AnsweredQueries:
    """Queries and their answers, a `Packed` per field. Equal texts have equal ids."""

    queries: list[Packed]
    documents: list[Packed]
    ids: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: np.ndarray) -> "AnsweredQueries":
        return AnsweredQueries(
            [f[rows] for f in self.queries], [f[rows] for f in self.documents], self.ids[rows]
        )


@register("replicated_siamese", hidden=100, pooling="max", dropout=0.1, weight_decay=0.0, batch_size=128)
class ReplicatedSiamese(SequenceModel):
    """One LSTM reads every field. A score is exp(-weighted Manhattan distances), over all pairs of fields."""

    options: ReplicatedSiameseOptions
    supervised = True
    needs = ("query",)

    def build(self) -> None:
        super().build()
        options, hidden = self.options, self.reader.lstm.hidden_size
        extra = {"words": self.reader.words.shape[1], "topics": hidden}
        widths = torch.tensor([hidden, *(extra[channel] for channel in options.channels)])
        fields = (options.query_fields, options.document_fields)
        start = (START_SCALE / (widths * len(widths) * fields[0] * fields[1])).log().repeat_interleave(widths)
        # For each field of a query and each of a document, a weight per unit.
        self.log_scale = nn.Parameter(start.expand(*fields, -1).clone())
        if "topics" in options.channels:
            self.topic_words = nn.Parameter(0.1 * torch.randn(self.schema.width, hidden))

    def phases(
        self, train: Packed, validation: Packed, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        answers = self._answers(data.train), self._answers(data.validation)
        if not len(answers[0]):
            raise InputError(
                "replicated_siamese needs training queries with answers, and the corpus has none."
            )
        yield Phase(self.name, self.inherit(context), self.loss, *answers, self.options)

    def _answers(self, split: Split) -> AnsweredQueries:
        rows = np.flatnonzero(split.extra("grade"))
        sides = [[texts[row] for row in rows] for texts in (split.extra("query"), split.texts)]
        ids = np.column_stack([np.unique(np.array(texts, object), return_inverse=True)[1] for texts in sides])
        options = self.options
        return AnsweredQueries(
            self.fields(sides[0], options.query_fields), self.fields(sides[1], options.document_fields), ids
        )

    def fields(self, texts: list[str], count: int) -> list[Packed]:
        """Return the first words of each of the `count` fields of `texts`. A missing field is empty."""
        cut = [[*text.split(FIELD_BREAK, count - 1), *[""] * count] for text in texts]
        packed: Any = (self.schema.prepare([parts[place] for parts in cut]) for place in range(count))
        return [Packed.from_lists(words[: self.options.max_words] for words in field) for field in packed]

    def channels(self, field: Packed) -> Tensor:
        """Return the LSTM's vector for each text of `field`, joined with its other channels."""
        words, starts = self.tensor(field.tokens, torch.long), self.tensor(field.offsets[:-1], torch.long)
        parts = [self.embed(field)]
        for channel in self.options.channels:
            if channel == "words":
                parts.append(nn.functional.embedding_bag(words, self.reader.words, starts, mode="mean"))
            else:
                parts.append(nn.functional.embedding_bag(words, self.topic_words, starts, mode="sum").tanh())
        return torch.cat(parts, 1)

    def distances(self, queries: list[Tensor], documents: list[Tensor]) -> Tensor:
        """Return the distance from each query to each document, given the channels of their fields."""
        scale = self.log_scale.exp()
        pairs = (
            torch.cdist(query * scale[q, d], document * scale[q, d], p=1)
            for q, query in enumerate(queries)
            for d, document in enumerate(documents)
        )
        return sum(pairs, scale.new_zeros(()))

    def loss(self, batch: AnsweredQueries, rng: np.random.Generator) -> Tensor:
        """Return the cross-entropy of picking each query's answer among the batch's, by their scores."""
        logits = -self.distances([*map(self.channels, batch.queries)], [*map(self.channels, batch.documents)])
        # Another answer to the same query, or the same answer again, is no mistake.
        also_right = (batch.ids[:, None] == batch.ids[None]).any(axis=2) & ~np.eye(len(batch), dtype=bool)
        return -logits.masked_fill(self.tensor(also_right), -torch.inf).log_softmax(1).diagonal().mean()

    def query_scores(self, queries: list[str], documents: list[str]) -> Iterator[np.ndarray]:
        """Yield the logarithms of the scores, since distant documents would all round to 0."""
        sides = ((queries, self.options.query_fields), (documents, self.options.document_fields))
        query_channels, document_channels = (
            [self.tensor(self.in_batches(self.channels, field)) for field in self.fields(texts, count)]
            for texts, count in sides
        )
        for start in range(0, len(queries), QUERY_BLOCK):
            block = [field[start : start + QUERY_BLOCK] for field in query_channels]
            with torch.no_grad():
                scores = -self.distances(block, document_channels)
            yield from scores.cpu().numpy()
