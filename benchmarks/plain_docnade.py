"""The baseline: DocNADE under the paper's recipe, as anyone would first write it in PyTorch.

Padded batches of 100, one softmax per position, 200 sigmoid units, Adam at 0.001 (Gupta et al. 2019).
"""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from reprlab.data.packed import Packed

HIDDEN, BATCH = 200, 100


class PlainDocNade(nn.Module):
    def __init__(self, words: int, hidden: int = HIDDEN) -> None:
        super().__init__()
        self.W, self.output = nn.Embedding(words, hidden), nn.Linear(hidden, words)
        self.c = nn.Parameter(torch.zeros(hidden))
        nn.init.xavier_uniform_(self.W.weight)
        nn.init.xavier_uniform_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, documents: Packed) -> Tensor:
        """Each document's negative log-likelihood."""
        padded = pad_sequence([torch.tensor(words).long() for words in documents], True, -1)
        before = F.pad(self.W(padded.clamp(min=0)).cumsum(1), (0, 0, 1, -1))
        logits = self.output((self.c + before).sigmoid())
        nats = F.cross_entropy(logits.flatten(0, 1), padded.flatten(), ignore_index=-1, reduction="none")
        return nats.view_as(padded).sum(1)


def train(documents: Packed, words: int, cap: float) -> Iterator[tuple[PlainDocNade, float]]:
    """After each epoch, and at the cap: the model and its seconds of training so far."""
    torch.manual_seed(0)
    model, rng, seconds = PlainDocNade(words), np.random.default_rng(0), 0.0
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    while seconds < cap:
        order = rng.permutation(len(documents))
        for start in range(0, len(order), BATCH):
            began, batch = time.process_time(), documents[order[start : start + BATCH]].shuffled(rng)
            optimizer.zero_grad()
            (model(batch).sum() / len(batch.tokens)).backward()
            optimizer.step()
            seconds += time.process_time() - began
            if seconds >= cap:
                break
        yield model, seconds


@torch.no_grad()
def perplexity(model: PlainDocNade, documents: Packed) -> float:
    """With the protocol's order of words. Like lengths go together, since this is not timed."""
    shuffled = documents.shuffled(np.random.default_rng(0))
    batches = shuffled[np.argsort(shuffled.lengths)].chunks(documents=16)
    return float(torch.cat([model(batch) / torch.tensor(batch.lengths) for batch in batches]).mean().exp())
