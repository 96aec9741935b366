"""Sums of word vectors over packed documents."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from reprlab.data.packed import Packed
from reprlab.training.runtime import on_device

# Tokens whose prefix sums are one small product.
BLOCK = 32


def bag_sums(table: Tensor, documents: Packed) -> Tensor:
    """Return, for each of `documents`, the sum of its words' rows of `table`."""
    tokens = on_device(documents.tokens, table.device, torch.long)
    return F.embedding_bag(tokens, table, on_device(documents.offsets[:-1], table.device), mode="sum")


def document_totals(values: Tensor, documents: Packed) -> Tensor:
    """Return the float64 sum within each of `documents` of `values`, which has a row per token."""
    totals = values.new_zeros(len(documents), values.shape[1], dtype=torch.float64)
    return totals.index_add(0, on_device(documents.owners, values.device), values.double())


def prefix_sums(table: Tensor, documents: Packed) -> Tensor:
    """Return, for each token of `documents`, the sum of `table` over the words before it in its document.

    A masked product sums within each block of tokens, so that only a row per block needs `cumsum`.
    """
    count, padding = len(documents.tokens), -len(documents.tokens) % BLOCK
    tokens, positions = (
        np.pad(a, (0, padding)).reshape(-1, BLOCK) for a in (documents.tokens, documents.positions)
    )
    vectors = F.embedding(on_device(tokens, table.device, torch.long), table)
    # How far back each word of a block lies from each other, and how far back each may look.
    places = torch.arange(BLOCK, device=table.device)
    behind, reach = places[:, None] - places, on_device(positions, table.device)[..., None]
    tails = ((behind[-1] <= reach[:, -1:]).to(table.dtype) @ vectors)[:, 0]
    # One running sum crosses all blocks, and in float32 its rounding would swamp the later documents.
    running = F.pad(tails.cumsum(0, dtype=torch.float64), (0, 0, 1, 0))
    openings = on_device((np.arange(len(tokens)) * BLOCK - positions[:, 0]) // BLOCK, table.device)
    carried = (running[:-1] - running.index_select(0, openings)).to(table.dtype)
    within = ((behind > 0) & (behind <= reach)).to(table.dtype) @ vectors
    return within.addcmul_((reach > places[:, None]).to(table.dtype), carried[:, None]).flatten(0, 1)[:count]
