"""The full softmax over a vocabulary, in chunks: the logits of a whole batch are never held at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from reprlab.data.packed import Packed

# Logits per chunk. At least MIN_ROWS rows keep the products efficient on a large vocabulary.
CHUNK_CELLS = 1 << 20
MIN_ROWS = 256


@dataclass(frozen=True)
class Targets:
    """Words to predict. Each names its row of hidden states; `rows` ascends."""

    rows: np.ndarray
    words: np.ndarray
    weights: np.ndarray


def every_word(words: Packed, weight: float) -> Targets:
    """Each token, from its own hidden state."""
    count = len(words.tokens)
    return Targets(np.arange(count), words.tokens, np.full(count, weight))


class FullSoftmax(nn.Module):
    """An output layer with a row of weights per word. The model owns the weights; see also WordTree."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.rows = words

    def start(self, log_unigram: np.ndarray, prior: np.ndarray | None) -> np.ndarray:
        """The bias that gives these frequencies."""
        return log_unigram

    def row_prior(self, prior: Tensor) -> Tensor:
        """From a vector per word, a vector per row of weights."""
        return prior

    def loss(self, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Targets) -> Tensor:
        return softmax_loss(hidden, weight, bias, targets)

    def log_probabilities(self, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor) -> Tensor:
        return word_log_probabilities(hidden, weight, bias, words)

    def draw(self, hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """A word for each hidden state."""
        chunks = hidden.split(_chunk_rows(self.rows))
        return torch.cat([torch.addmm(bias, h, weight.T).softmax(1).multinomial(1)[:, 0] for h in chunks])


def _chunk_rows(words: int) -> int:
    return max(MIN_ROWS, CHUNK_CELLS // words)


def word_log_probabilities(hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor) -> Tensor:
    """log softmax(bias + weight @ hidden[i])[words[i]], for evaluation."""
    size = _chunk_rows(len(bias))
    chunks = zip(hidden.split(size), words.split(size), strict=True)
    return torch.cat(
        [torch.addmm(bias, h, weight.T).log_softmax(1).gather(1, w[:, None])[:, 0] for h, w in chunks]
    )


def softmax_loss(hidden: Tensor, weight: Tensor, bias: Tensor, targets: Targets) -> Tensor:
    """The weighted sum of the targets' negative log-probabilities."""
    return _SoftmaxLoss.apply(hidden, weight, bias, targets)


class _SoftmaxLoss(torch.autograd.Function):
    """Takes the gradient while each chunk's logits are still in the cache."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Targets) -> Tensor:
        words, size = len(bias), _chunk_rows(len(bias))
        like = {"dtype": hidden.dtype, "device": hidden.device}
        cells = torch.tensor(targets.rows % size * words + targets.words, device=hidden.device)
        weights = torch.tensor(targets.weights, **like)  # type: ignore[arg-type]
        row_weights = torch.tensor(np.bincount(targets.rows, targets.weights, len(hidden)), **like)  # type: ignore[arg-type]
        loss = hidden.new_zeros(())
        d_hidden, d_weight, d_bias = (
            torch.empty_like(hidden),
            torch.empty_like(weight),
            torch.zeros_like(bias),
        )
        for start in range(0, len(hidden), size):
            rows = slice(start, start + size)
            chosen = slice(*np.searchsorted(targets.rows, [start, start + size]))
            log_probabilities = torch.addmm(bias, hidden[rows], weight.T).log_softmax(1)
            loss -= log_probabilities.view(-1)[cells[chosen]] @ weights[chosen]
            # The floor keeps denormal numbers, which are very slow, out of the products.
            d_logits = log_probabilities.clamp_(min=-50).exp_().mul_(row_weights[rows, None])
            d_logits.view(-1).index_add_(0, cells[chosen], weights[chosen], alpha=-1)
            torch.mm(d_logits, weight, out=d_hidden[rows])
            d_weight.addmm_(d_logits.T, hidden[rows], beta=int(start > 0))
            d_bias += d_logits.sum(0)
        ctx.save_for_backward(d_hidden, d_weight, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * scale for gradient in ctx.saved_tensors), None)
