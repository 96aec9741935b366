"""An LSTM over packed documents, and the word table that feeds one."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.packed import Packed
from reprlab.nn.encoder import drop
from reprlab.training.runtime import on_device

Pooling = Literal["last", "mean", "max"]
# Documents run together while none is shorter than this share of the longest.
GROUP_SHARE = 0.5
# The standard deviation of a word vector's entries at the start.
WORD_SCALE = 0.3


def states_after(lstm: nn.LSTM, vectors: Tensor, documents: Packed) -> Tensor:
    """Return the state of `lstm` after each token of `documents`. `vectors` has a row per token.

    Documents of like length run as one padded block. On a CPU that is much faster than torch's packed
    sequences, and padding comes after the words, so it reaches no state that is kept.
    """
    states, tokens = [vectors.new_zeros(0, lstm.hidden_size)], [np.zeros(0, np.int64)]
    for rows in _groups(documents.lengths):
        steps = np.arange(documents.lengths[rows[0]])[:, None]
        real = steps < documents.lengths[rows]
        places = np.where(real, documents.offsets[rows] + steps, 0)
        block = lstm(F.embedding(_indices(places, vectors), vectors))[0]
        states.append(block.flatten(0, 1).index_select(0, _indices(np.flatnonzero(real), vectors)))
        tokens.append(places[real])
    return torch.cat(states).index_select(0, _indices(np.argsort(np.concatenate(tokens)), vectors))


def shifted(rows: Tensor, documents: Packed, first: Tensor) -> Tensor:
    """Return `rows` moved one token later within each of `documents`, whose first token gets `first`."""
    places = np.where(documents.positions > 0, np.arange(len(rows)), 0)
    return torch.cat([first[None], rows]).index_select(0, _indices(places, rows))


def pooled(states: Tensor, documents: Packed, pooling: Pooling) -> Tensor:
    """Return a row for each of `documents`, by `pooling` its tokens' `states`. An empty one gets zeros."""
    if pooling == "last":
        ends = np.where(documents.lengths > 0, documents.offsets[1:], 0)
        return F.pad(states, (0, 0, 1, 0)).index_select(0, _indices(ends, states))
    tokens, starts = _indices(np.arange(len(states)), states), _indices(documents.offsets[:-1], states)
    return F.embedding_bag(tokens, F.pad(states, (0, 0, 0, 1)), starts, mode=pooling)


def _groups(lengths: np.ndarray) -> Iterator[np.ndarray]:
    rows = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(rows):
        together = np.count_nonzero(lengths[rows] >= GROUP_SHARE * lengths[rows[0]])
        yield rows[:together]
        rows = rows[together:]


def _indices(places: np.ndarray, like: Tensor) -> Tensor:
    return on_device(places, like.device, torch.long)


def word_table(words: int, width: int) -> nn.Parameter:
    """Return a trainable table of `words` random vectors of `width`."""
    return nn.Parameter(WORD_SCALE * torch.randn(words, width))


@torch.no_grad()
def start_words(table: Tensor, standardized: np.ndarray) -> None:
    """Fill `table` with a prior's `standardized` vectors, rescaled. Words it lacks start at its centre."""
    table.copy_(torch.tensor(standardized * WORD_SCALE * standardized.shape[1] ** 0.5))


class Reader(nn.Module):
    """Word vectors and an LSTM, which one sequence model can hand to another.

    It has `words` vectors of `word_width`, and `layers` layers of `hidden` units.
    """

    def __init__(self, words: int, word_width: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.blueprint: dict[str, Any] = {"word_width": word_width, "hidden": hidden, "layers": layers}
        self.words, self.lstm = word_table(words, word_width), nn.LSTM(word_width, hidden, layers)

    def vectors(self, documents: Packed, dropout: float) -> Tensor:
        """Return the word vector of each token of `documents`, under `dropout` in training."""
        return drop(F.embedding(_indices(documents.tokens, self.words), self.words), dropout * self.training)

    def forward(self, documents: Packed, dropout: float = 0.0) -> Tensor:
        return states_after(self.lstm, self.vectors(documents, dropout), documents)
