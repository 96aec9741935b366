"""The base of sequence models that predict each word through a softmax."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context
from reprlab.models.sequence.base import SequenceModel
from reprlab.nn.encoder import drop
from reprlab.nn.softmax import every_word, softmax_loss, word_log_probabilities
from reprlab.nn.statistics import log_unigram
from reprlab.training.trainer import Phase


class Decoder(SequenceModel):
    """A sequence model that learns by predicting every word. A subclass gives `predictors`."""

    @abstractmethod
    def predictors(self, batch: Packed) -> Tensor:
        """Return, for each token of `batch`, the state from which it is predicted."""

    def build(self) -> None:
        super().build()
        self.output = nn.Linear(self.reader.lstm.hidden_size, self.schema.width)

    def phases(
        self, train: Packed, validation: Packed, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        with torch.no_grad():
            self.output.bias.copy_(self.tensor(log_unigram(train, self.schema.width)))
        yield Phase(
            self.name, self.inherit(context), self.loss, train, validation, self.options, self.log_perplexity
        )

    def loss(self, batch: Packed, rng: np.random.Generator) -> Tensor:
        """Return the mean negative log-probability of the tokens of `batch`."""
        states = drop(self.predictors(batch), self.options.dropout * self.training)
        return softmax_loss(
            states, self.output.weight, self.output.bias, every_word(batch, 1 / len(batch.tokens))
        )

    def conditionals(self, batch: Packed) -> Tensor:
        """Return the log-probability of each token of `batch`, given its predictor."""
        words = self.tensor(batch.tokens, torch.long)
        return word_log_probabilities(self.predictors(batch), self.output.weight, self.output.bias, words)

    def log_perplexity(self, batch: Packed, rng: np.random.Generator) -> Tensor:
        """Return the mean over the documents of `batch` of the negative log-probability per word."""
        return -(self.conditionals(batch) / self.tensor(batch.lengths[batch.owners])).sum() / len(batch)
