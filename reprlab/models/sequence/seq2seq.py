"""The sequence autoencoder (Dai and Le 2015), with the word dropout of Bowman et al. 2016."""

import torch
from torch import Tensor, nn

from reprlab.data.packed import Packed
from reprlab.models.registry import register
from reprlab.models.sequence.base import SequenceOptions
from reprlab.models.sequence.decoding import Decoder
from reprlab.nn.recurrent import shifted, states_after
from reprlab.options import Fraction


class Seq2SeqOptions(SequenceOptions):
    """The options of `seq2seq`."""

    # The share of previous words hidden from the decoder in training, so that it has to use the code.
    word_dropout: Fraction = 0.3


@register("seq2seq", pooling="max", dropout=0.1)
class SequenceAutoencoder(Decoder):
    """One LSTM reads a text into a code, and another writes the text again from it."""

    options: Seq2SeqOptions

    def build(self) -> None:
        super().build()
        lstm = self.reader.lstm
        self.writer = nn.LSTM(lstm.input_size + lstm.hidden_size, lstm.hidden_size)
        self.start = nn.Parameter(torch.zeros(lstm.input_size))

    def predictors(self, batch: Packed) -> Tensor:
        """Return the writer's state for each token of `batch`. It reads the code at every step."""
        previous = self.reader.vectors(batch, 0.0)
        if self.training:
            previous = previous * (torch.rand_like(previous[:, :1]) >= self.options.word_dropout)
        codes = self.embed(batch).index_select(0, self.tensor(batch.owners))
        return states_after(self.writer, torch.cat([shifted(previous, batch, self.start), codes], 1), batch)
