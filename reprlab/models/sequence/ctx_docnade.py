"""textTOvec: DocNADE and an LSTM over the same word vectors (Gupta, Chaudhary, Buettner and Schütze 2019)."""

from collections.abc import Iterator
from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.packed import Packed
from reprlab.models.nade.docnade import DocNade, DocNadeOptions
from reprlab.models.registry import register
from reprlab.nn.encoder import drop
from reprlab.nn.recurrent import pooled, shifted, states_after
from reprlab.options import Fraction


class ContextOptions(DocNadeOptions):
    """The options of `ctx_docnade` and `ctx_docnadee`."""

    # The paper's lambda: the weight of the LSTM's state beside DocNADE's.
    lstm_weight: NonNegativeFloat = 1.0

    bidirectional: Literal[False] = False
    objective: Literal["next_word"] = "next_word"
    word_order: Literal["given"] = "given"
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    clip_norm: PositiveFloat | None = 1.0
    # With its small batches it takes many more steps than a DocNADE.
    learning_rate: PositiveFloat = 0.005
    weight_decay: NonNegativeFloat = 0.1
    dropout: Fraction = 0.2
    l2: NonNegativeFloat = 3.0


@register("ctx_docnade")
@register("ctx_docnadee", use_prior=True)
class ContextDocNade(DocNade):
    """Predicts each word from the bag of the words before it, and from their order."""

    options: ContextOptions

    def build(self) -> None:
        super().build()
        self.lstm = nn.LSTM(self.options.widths[0], self.options.widths[-1])

    def _lstm_states(self, inputs: Tensor, words: Packed) -> Tensor:
        share = self.options.dropout * self.training
        vectors = drop(F.embedding(self.tensor(words.tokens, torch.long), inputs), share)
        return self.options.lstm_weight * drop(states_after(self.lstm, vectors, words), share)

    def states(self, inputs: Tensor, words: Packed, direction: int) -> Tensor:
        """Return DocNADE's state before each token of `words`, plus the LSTM's weighted state there."""
        before = shifted(self._lstm_states(inputs, words), words, inputs.new_zeros(self.lstm.hidden_size))
        return super().states(inputs, words, direction) + before

    def running_states(self, inputs: Tensor, count: int, words: list[Tensor]) -> Iterator[Tensor]:
        """Yield the same sum for `count` texts while the caller draws them, appending to `words`."""
        state, memory = inputs.new_zeros(1, count, self.lstm.hidden_size), None
        for bag_state in super().running_states(inputs, count, words):
            yield bag_state + self.options.lstm_weight * state[0]
            state, memory = self.lstm(inputs[words[-1]][None], memory)

    def embed(self, batch: Packed) -> Tensor:
        return super().embed(batch) + pooled(self._lstm_states(self.input_table(), batch), batch, "last")
