"""The base of models that read a text with an LSTM."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context, Parent
from reprlab.models.capabilities import Reading, WordVectors
from reprlab.models.neural import NeuralModel, to_numpy
from reprlab.models.priors import aligned_vectors
from reprlab.nn.recurrent import Pooling, Reader, pooled, start_words
from reprlab.options import Fraction
from reprlab.training.options import TrainingOptions


class SequenceOptions(TrainingOptions):
    """The options that every model with an LSTM reader has."""

    # With init_from, these three are that model's. With a prior, word_width is the prior's.
    hidden: PositiveInt = 200
    layers: PositiveInt = 1
    word_width: PositiveInt = 100
    # Leave the word vectors as the prior or init_from gave them.
    freeze_words: bool = False
    # How the states become a text's vector.
    pooling: Pooling = "mean"
    dropout: Fraction = 0.3

    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 0.005
    weight_decay: NonNegativeFloat = 0.1
    clip_norm: PositiveFloat | None = 1.0


class SequenceModel(NeuralModel):
    """A model whose vector for a text pools the states of the LSTM that reads it."""

    options: SequenceOptions

    @classmethod
    def parents(cls, options: SequenceOptions) -> Mapping[str, Parent]:
        return {"prior": Parent(WordVectors), "init_from": Parent(Reading)}

    @property
    def ordered(self) -> bool:
        return True

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        if context.init_from is not None:
            return {"reader": context.init_from.require(Reading).text_reader().blueprint}
        blueprint = self.options.model_dump(include={"word_width", "hidden", "layers"})
        if context.prior is not None:
            blueprint["word_width"] = aligned_vectors(context.prior, self.vocabulary).shape[1]
        return {"reader": dict(sorted(blueprint.items()))}

    def build(self) -> None:
        self.reader = Reader(self.schema.width, **self.metadata["reader"])

    def inherit(self, context: Context) -> list[Tensor]:
        """Start from the `init_from` in `context`, or else its `prior`. Return the parameters to train."""
        if context.init_from is not None:
            self.reader.load_state_dict(context.init_from.require(Reading).text_reader().state_dict())
        elif context.prior is not None:
            start_words(self.reader.words, aligned_vectors(context.prior, self.vocabulary, standardize=True))
        self.reader.words.requires_grad_(not self.options.freeze_words)
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def embed(self, batch: Packed) -> Tensor:
        return pooled(self.reader(batch, self.options.dropout), batch, self.options.pooling)

    def text_reader(self) -> Reader:
        return self.reader

    def word_vectors(self) -> np.ndarray:
        return to_numpy(self.reader.words)
