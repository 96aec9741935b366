"""The full softmax over a vocabulary, in chunks: the logits of a whole batch are never held at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.packed import Packed
from reprlab.nn.sparse import product
from reprlab.training.runtime import on_device

# Logits per chunk. At least MIN_ROWS rows keep the products efficient on a large vocabulary.
CHUNK_CELLS = 1 << 20
MIN_ROWS = 256
# Rows come in multiples of this, because a processor's bfloat16 kernel is compiled anew for each shape.
ROW_STEP = 32


@dataclass(frozen=True)
class Seen:
    """The words that each hidden state has read. Row `i` has `counts[i]` of `tokens`, from `starts[i]` on."""

    tokens: np.ndarray
    starts: np.ndarray
    counts: np.ndarray

    @classmethod
    def before_each(cls, words: Packed) -> Self:
        """Return a row per token of `words`, with the words before it."""
        positions = words.positions
        return cls(words.tokens, np.arange(len(positions)) - positions, positions)

    @classmethod
    def whole(cls, bags: Packed) -> Self:
        """Return a row per document of `bags`, with all its words."""
        return cls(bags.tokens, bags.offsets[:-1], bags.lengths)

    def rule_out(self, logits: Tensor, first: int = 0) -> Tensor:
        """Set the seen words' `logits` to minus infinity, in place. The rows are those from `first` on."""
        starts, counts = (values[first : first + len(logits)] for values in (self.starts, self.counts))
        places = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        cells = np.repeat(np.arange(len(counts)) * logits.shape[1], counts) + self.tokens[places]
        logits.view(-1).index_fill_(0, on_device(cells, logits.device), -torch.inf)
        return logits


@dataclass(frozen=True)
class Targets:
    """The `words` to predict, with their `weights` and their ascending `rows` of the hidden states."""

    rows: np.ndarray
    words: np.ndarray
    weights: np.ndarray
    # Words that cannot come again.
    seen: Seen | None = None


def every_word(words: Packed, weight: float) -> Targets:
    """Return targets that predict each token of `words` from its own hidden state, all with `weight`."""
    count = len(words.tokens)
    return Targets(np.arange(count), words.tokens, np.full(count, weight))


class FullSoftmax(nn.Module):
    """An output layer with a row of weights for each of `words` words. `WordTree` is the alternative.

    The model owns the `weight` and `bias`, and passes them to each method.
    """

    def __init__(self, words: int) -> None:
        super().__init__()
        self.rows = words

    def start(self, log_unigram: np.ndarray, prior: np.ndarray | None) -> np.ndarray:
        """Return the bias that gives the frequencies `log_unigram`. Only `WordTree` uses `prior`."""
        return log_unigram

    def row_prior(self, prior: Tensor) -> Tensor:
        """Return a vector per row of weights, from `prior`, which has a vector per word."""
        return prior

    def loss(
        self, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Targets, dtype: torch.dtype | None = None
    ) -> Tensor:
        """Return the `softmax_loss` of `targets` given the `hidden` states, with products in `dtype`."""
        return softmax_loss(hidden, weight, bias, targets, dtype)

    def log_probabilities(self, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor) -> Tensor:
        """Return the log-probability of each of `words`, given its row of `hidden`."""
        return word_log_probabilities(hidden, weight, bias, words)

    def draw(self, hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Return a word drawn at random for each row of `hidden`."""
        return draw_words(hidden, weight, bias)


def _chunk_rows(words: int) -> int:
    return max(MIN_ROWS, CHUNK_CELLS // words // ROW_STEP * ROW_STEP)


def _logits(hidden: Tensor, weight: Tensor, bias: Tensor, seen: Seen | None) -> Iterator[Tensor]:
    size = _chunk_rows(len(bias))
    for number, states in enumerate(hidden.split(size)):
        logits = F.linear(states, weight, bias) if torch.is_grad_enabled() else product(states, weight, bias)
        yield seen.rule_out(logits, number * size) if seen else logits


def word_log_probabilities(
    hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor, seen: Seen | None = None
) -> Tensor:
    """Return `log softmax(bias + weight @ hidden[i])[words[i]]` for each i, over the words not `seen`.

    It is meant for evaluation.
    """
    chunks = zip(_logits(hidden, weight, bias, seen), words.split(_chunk_rows(len(bias))), strict=True)
    return torch.cat([logits.log_softmax(1).gather(1, w[:, None])[:, 0] for logits, w in chunks])


def draw_words(hidden: Tensor, weight: Tensor, bias: Tensor, seen: Seen | None = None) -> Tensor:
    """Return a word drawn at random for each row of `hidden`, from those not `seen`."""
    return torch.cat(
        [logits.softmax(1).multinomial(1)[:, 0] for logits in _logits(hidden, weight, bias, seen)]
    )


def softmax_loss(
    hidden: Tensor, weight: Tensor, bias: Tensor, targets: Targets, dtype: torch.dtype | None = None
) -> Tensor:
    """Return the weighted sum of the negative log-probabilities of `targets`.

    The logits are `bias + hidden @ weight.T`, and the products are computed in `dtype`.
    """
    return _SoftmaxLoss.apply(hidden, weight, bias, targets, dtype or hidden.dtype)


class _SoftmaxLoss(torch.autograd.Function):
    """Takes the gradient while each chunk's logits are still in the cache."""

    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Targets, dtype: torch.dtype
    ) -> Tensor:
        words, size, count = len(bias), _chunk_rows(len(bias)), len(hidden)
        padding = -count % ROW_STEP
        totals = np.bincount(targets.rows, targets.weights, count + padding)
        cells = on_device(targets.rows % size * words + targets.words, hidden.device)
        # Each row's weight scales its hidden state, which is far smaller than its logits.
        weights, shares, row_weights = (
            on_device(values, hidden.device, hidden.dtype)
            for values in (targets.weights, targets.weights / totals[targets.rows], totals[:, None])
        )
        hidden = F.pad(hidden, (0, 0, 0, padding))
        # A softmax ignores a shift, and small biases lose less to rounding.
        offsets = (bias - bias.mean()).to(dtype)
        states, scaled, table = hidden.to(dtype), (hidden * row_weights).to(dtype), weight.to(dtype)
        scales, shares = row_weights[:, 0].to(dtype), shares.to(dtype)
        target_probabilities, d_hidden = [], torch.empty_like(states)
        d_weight, d_bias = torch.empty_like(weight), torch.zeros_like(bias)
        for start in range(0, count, size):
            rows = slice(start, start + size)
            chosen = slice(*np.searchsorted(targets.rows, [start, start + size]))
            errors = torch.addmm(offsets, states[rows], table.T)
            if targets.seen:
                targets.seen.rule_out(errors, start)
            torch.softmax(errors, 1, out=errors)
            target_probabilities.append(errors.view(-1)[cells[chosen]])
            # The floor keeps denormal numbers, which are very slow, out of the products.
            errors.clamp_(min=1e-20).view(-1).index_add_(0, cells[chosen], shares[chosen], alpha=-1)
            torch.mm(errors, table, out=d_hidden[rows])
            if dtype == weight.dtype:
                d_weight.addmm_(errors.T, scaled[rows], beta=1 if start else 0)
            else:
                (d_weight.add_ if start else d_weight.copy_)(errors.T @ scaled[rows])
            d_bias += scales[rows] @ errors
        ctx.save_for_backward((d_hidden * row_weights)[:count], d_weight, d_bias)
        return -torch.cat(target_probabilities).to(hidden.dtype).log() @ weights

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        unscaled = scale.is_cpu and scale == 1  # on a GPU, looking would cost more than it saves
        return (*(gradient if unscaled else gradient * scale for gradient in ctx.saved_tensors), None, None)
