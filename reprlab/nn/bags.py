"""Sums of word vectors over packed documents."""

import torch
from torch import Tensor
from torch.nn import functional as F

from reprlab.data.packed import Packed


def bag_sums(table: Tensor, documents: Packed) -> Tensor:
    """A row per document: the sum over its words."""
    tokens = torch.tensor(documents.tokens, dtype=torch.long, device=table.device)
    return F.embedding_bag(
        tokens, table, torch.tensor(documents.offsets[:-1], device=table.device), mode="sum"
    )


def document_totals(values: Tensor, documents: Packed) -> Tensor:
    """From a row per token, a float64 row per document."""
    totals = values.new_zeros(len(documents), values.shape[1], dtype=torch.float64)
    return totals.index_add(0, torch.tensor(documents.owners, device=values.device), values.double())


def prefix_sums(table: Tensor, documents: Packed) -> Tensor:
    """A row per token: the sum over the words before it in its document."""
    tokens = torch.tensor(documents.tokens, dtype=torch.long, device=table.device)
    starts = torch.tensor(documents.offsets[documents.owners], device=table.device)
    # One running sum crosses the whole batch, and in float32 its rounding would swamp the later documents.
    running = F.pad(F.embedding(tokens, table).T, (1, 0)).cumsum(1, dtype=torch.float64)
    return (
        (running[:, :-1] - running.gather(1, starts.expand(len(running), -1))).to(table.dtype).T.contiguous()
    )
