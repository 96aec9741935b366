"""The binary-tree softmax (Morin and Bengio 2005), over a Huffman tree (Mikolov et al. 2013).

A word's probability is the product of the logistic turns on the way to it from the root.
"""

import heapq
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.packed import Packed
from reprlab.nn.softmax import Targets
from reprlab.training.runtime import on_device

# Cells gathered at once: few enough to stay in the cache.
CHUNK_CELLS = 1 << 16


def huffman(weights: np.ndarray) -> np.ndarray:
    """Return the two children of each inner node of the Huffman tree for `weights`, the root last.

    With K words, a vertex v < K is a word, and vertex K + n is inner node n.
    """
    heap = sorted(zip(weights.tolist(), range(len(weights)), strict=True))
    children = np.empty((len(weights) - 1, 2), np.int64)
    for node in range(len(children)):
        (light, left), (heavy, right) = heapq.heappop(heap), heapq.heappop(heap)
        children[node] = left, right
        heapq.heappush(heap, (light + heavy, len(weights) + node))
    return children


class WordTree(nn.Module):
    """An output layer with a row of weights per inner node, for the odds of turning right there.

    Its methods are those of `FullSoftmax`. It has `words` leaves, and takes a prior of `prior_width`.
    """

    # The vertex at the end of each branch. Node n's branches are 2n, to the left, and 2n + 1.
    below: Tensor
    # The branch that ends at each vertex, and -1 at the root.
    above: Tensor
    contrasts: Tensor
    # Each word's branches, kept on the host: how many a batch has decides shapes, and a GPU would
    # be slow to say.
    _routes: Packed | None = None

    def __init__(self, words: int, prior_width: int = 0) -> None:
        super().__init__()
        self.words, self.rows = words, words - 1
        self.register_buffer("below", torch.zeros(2 * self.rows, dtype=torch.long))
        self.register_buffer("above", torch.full((2 * self.rows + 1,), -1))
        self.register_buffer("contrasts", torch.zeros(self.rows, prior_width))
        self.register_load_state_dict_post_hook(_forget_routes)

    def start(self, log_unigram: np.ndarray, prior: np.ndarray | None) -> np.ndarray:
        """Grow the tree, summarise any `prior` on it, and return the bias that gives `log_unigram`."""
        frequencies = np.exp(log_unigram, dtype=np.float64)
        children = huffman(frequencies)
        self.below.copy_(torch.from_numpy(children.ravel()))
        self.above[:-1] = self.below.argsort()
        self._routes = _routes_up(self.above.cpu().numpy())
        masses = _totals(children, frequencies)
        if prior is not None:
            means = _totals(children, frequencies[:, None] * prior) / masses[..., None]
            self.contrasts.copy_(torch.from_numpy(means[:, 1] - means[:, 0]))
        return np.log(masses[:, 1] / masses[:, 0])

    def row_prior(self, prior: Tensor) -> Tensor:
        """Return, for each node, the mean prior vector of the words to its right less that to its left."""
        return self.contrasts

    def loss(
        self, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Targets, dtype: torch.dtype | None = None
    ) -> Tensor:
        """Return the weighted loss of `targets`. It has no large product, so it ignores `dtype`."""
        rows = on_device(targets.rows, hidden.device)
        weights = on_device(targets.weights, hidden.device, hidden.dtype)
        return -self._score(hidden, weight, bias, rows, targets.words) @ weights

    def log_probabilities(self, hidden: Tensor, weight: Tensor, bias: Tensor, words: Tensor) -> Tensor:
        """Return the log-probability of each of `words`, given its row of `hidden`."""
        rows = torch.arange(len(words), device=words.device)
        return self._score(hidden, weight, bias, rows, words.cpu().numpy())

    def draw(self, hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Return a word for each row of `hidden`, drawn by a random walk down from the root."""
        vertices = self.above.new_full((len(hidden),), 2 * self.rows)
        while (inner := vertices >= self.words).any():
            nodes = vertices[inner] - self.words
            right = torch.bernoulli((bias[nodes] + (hidden[inner] * weight[nodes]).sum(1)).sigmoid())
            vertices[inner] = self.below[2 * nodes + right.long()]
        return vertices

    def paths(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Return all branches above `words` as two flat arrays: the word's place, and the branch's number."""
        return self._paths(words.cpu().numpy(), words.device)

    def _paths(self, words: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return the `paths` of `words`, which are found on the host and sent to `device`."""
        if self._routes is None:
            self._routes = _routes_up(self.above.cpu().numpy())
        routes = self._routes[words]
        return on_device(routes.owners, device, torch.long), on_device(routes.tokens, device, torch.long)

    def _score(self, hidden: Tensor, weight: Tensor, bias: Tensor, rows: Tensor, words: np.ndarray) -> Tensor:
        places, branches = self._paths(words, hidden.device)
        nodes, signs = branches >> 1, 2 * (branches & 1) - 1
        logits = _PairProducts.apply(hidden, weight, rows[places], nodes) + bias.index_select(0, nodes)
        return hidden.new_zeros(len(words)).index_add(0, places, F.logsigmoid(signs * logits))


def _routes_up(above: np.ndarray) -> Packed:
    """Return each word's branches from its leaf to the root, given the branch `above` each vertex."""
    words = (len(above) + 1) // 2
    levels = [above[:words]]
    while (levels[-1] >= 0).any():
        levels.append(np.where(levels[-1] < 0, -1, above[words + (levels[-1] >> 1)]))
    branches = np.stack(levels, 1)
    return Packed.from_lengths(branches[branches >= 0], (branches >= 0).sum(1))


def _forget_routes(tree: WordTree, keys: Any) -> None:
    """Drop the routes of `tree`, since the state that it has loaded may be another tree's.

    `keys` is unused.
    """
    tree._routes = None


def _totals(children: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return, for each node and side, the sum of `values` over the words there."""
    totals = np.concatenate([values, values[1:]])
    for vertex, (left, right) in enumerate(children.tolist(), len(values)):
        totals[vertex] = totals[left] + totals[right]
    return totals[children]


class _PairProducts(torch.autograd.Function):
    """Computes hidden[rows[i]] @ weight[nodes[i]] for each i, holding no vector per pair. `rows` ascends."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, rows: Tensor, nodes: Tensor) -> Tensor:
        ctx.save_for_backward(hidden, weight, rows, nodes)
        size = max(1, CHUNK_CELLS // hidden.shape[1])
        chunks = zip(rows.split(size), nodes.split(size), strict=True)
        return torch.cat(
            [hidden.index_select(0, r).mul_(weight.index_select(0, n)).sum(1) for r, n in chunks]
        )

    @staticmethod
    def backward(ctx: Any, scales: Tensor) -> tuple[Tensor | None, ...]:
        hidden, weight, rows, nodes = ctx.saved_tensors
        ascending, order = nodes.sort(stable=True)
        d_hidden = _grouped_sums(weight, nodes, scales, rows, len(hidden))
        return d_hidden, _grouped_sums(hidden, rows[order], scales[order], ascending, len(weight)), None, None


def _grouped_sums(table: Tensor, picks: Tensor, scales: Tensor, groups: Tensor, count: int) -> Tensor:
    """Return, for each of `count` groups, the sum of its scaled picks from `table`. `groups` ascends."""
    starts = torch.searchsorted(groups, torch.arange(count, device=groups.device))
    return F.embedding_bag(picks, table.detach(), starts, mode="sum", per_sample_weights=scales)
