"""An LSTM language model (Sundermeyer, Schlüter and Ney 2012)."""

import numpy as np
import torch
from torch import Tensor, nn

from reprlab.data.packed import Packed
from reprlab.models.neural import to_numpy
from reprlab.models.registry import register
from reprlab.models.sequence.decoding import Decoder
from reprlab.nn.bags import document_totals
from reprlab.nn.recurrent import shifted
from reprlab.training.runtime import reproducible


@register("lstm_lm")
class LanguageModel(Decoder):
    """Predicts each word from those before it. Like DocNADE it takes the length as given, so they compare."""

    def build(self) -> None:
        super().build()
        self.start = nn.Parameter(torch.zeros(self.reader.lstm.hidden_size))

    def predictors(self, batch: Packed) -> Tensor:
        return shifted(self.reader(batch, self.options.dropout), batch, self.start)

    def exact_log_likelihood(self, items: Packed) -> np.ndarray:
        return self.in_batches(lambda batch: document_totals(self.conditionals(batch)[:, None], batch), items)

    def draw(self, count: int, length: int, seed: int) -> Packed:
        with reproducible(seed), torch.no_grad():
            state, memory, words = self.start.expand(1, count, -1), None, []
            for _ in range(length):
                words.append(self.output(state[0]).softmax(1).multinomial(1)[:, 0])
                state, memory = self.reader.lstm(self.reader.words[words[-1]][None], memory)
        return Packed.from_lengths(to_numpy(torch.stack(words, 1)).ravel(), [length] * count)
