"""Sums of word vectors over packed documents."""

import torch
from torch import Tensor
from torch.nn import functional as F

from reprlab.data.packed import Packed
from reprlab.training.runtime import on_device


def bag_sums(table: Tensor, documents: Packed) -> Tensor:
    """A row per document: the sum over its words."""
    tokens = on_device(documents.tokens, table.device, torch.long)
    return F.embedding_bag(tokens, table, on_device(documents.offsets[:-1], table.device), mode="sum")


def document_totals(values: Tensor, documents: Packed) -> Tensor:
    """From a row per token, a float64 row per document."""
    totals = values.new_zeros(len(documents), values.shape[1], dtype=torch.float64)
    return totals.index_add(0, on_device(documents.owners, values.device), values.double())


def prefix_sums(table: Tensor, documents: Packed) -> Tensor:
    """A row per token: the sum over the words before it in its document."""
    tokens = on_device(documents.tokens, table.device, torch.long)
    starts = on_device(documents.offsets[documents.owners], table.device)
    # One running sum crosses the whole batch, and in float32 its rounding would swamp the later documents.
    running = F.pad(F.embedding(tokens, table).T, (1, 0)).cumsum(1, dtype=torch.float64)
    return (
        (running[:, :-1] - running.gather(1, starts.expand(len(running), -1))).to(table.dtype).T.contiguous()
    )
