"""The Siamese LSTM with Manhattan similarity (Mueller and Thyagarajan 2016)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from reprlab.data.corpus import Split, TrainingData, rows_of_groups
from reprlab.data.packed import Packed
from reprlab.models.base import Context
from reprlab.models.registry import register
from reprlab.models.sequence.base import SequenceModel
from reprlab.training.trainer import Phase

# The typical distance at the start, per unit. Were pairs far apart, exp(-distance) would have no gradient.
START_SCALE = 8.0


@dataclass(frozen=True)
class Pairs:
    """Scored pairs of documents, in which documents 2i and 2i + 1 have score i."""

    documents: Packed
    scores: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, pairs: np.ndarray) -> "Pairs":
        return Pairs(self.documents[rows_of_groups(pairs, 2)], self.scores[pairs])


@register("siamese_lstm", hidden=100, pooling="max", dropout=0.1, weight_decay=0.0)
class SiameseLstm(SequenceModel):
    """One LSTM reads both texts. Their similarity is exp(-|a - b|_1), scaled to the scores' range."""

    supervised = True
    needs = ("score",)

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        scores = data.train.extra("score")
        return super().measure_data(data, context) | {"score_range": [min(scores), max(scores)]}

    def build(self) -> None:
        super().build()
        hidden = self.reader.lstm.hidden_size
        self.log_scale = nn.Parameter(torch.full((hidden,), float(np.log(START_SCALE / hidden))))

    def usable(self, items: Any) -> Any:
        return items  # rows must stay in pairs

    def phases(
        self, train: Packed, validation: Packed, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        pairs = self._pairs(train, data.train), self._pairs(validation, data.validation)
        yield Phase(self.name, self.inherit(context), self.loss, *pairs, self.options)

    def _pairs(self, documents: Packed, split: Split) -> Pairs:
        low, high = self.metadata["score_range"]
        return Pairs(documents, (np.array(split.extra("score")[::2], np.float32) - low) / (high - low or 1))

    def embed(self, batch: Packed) -> Tensor:
        return super().embed(batch) * self.log_scale.exp()

    def loss(self, batch: Pairs, rng: np.random.Generator) -> Tensor:
        """Return the mean squared error of the similarities of `batch` against its scores, from 0 to 1."""
        return (similarity(self.embed(batch.documents)) - self.tensor(batch.scores)).square().mean()

    def pair_scores(self, items: Packed) -> np.ndarray:
        low, high = self.metadata["score_range"]
        return low + (high - low) * similarity(torch.from_numpy(self.document_vectors(items))).numpy()


def similarity(vectors: Tensor) -> Tensor:
    """Return exp(-L1 distance) between rows 2i and 2i + 1 of `vectors`, for each i."""
    return (-(vectors[::2] - vectors[1::2]).abs().sum(1)).exp()
