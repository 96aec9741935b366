"""Convolutional encoders with their decoders: over images, and over packed sequences of vectors."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.packed import Packed


class ImageCoder(nn.Module):
    """Encodes flattened images of `shape` into codes of width `hidden`, and decodes them.

    Each of `channels` is a convolution with a kernel of side `window`, which halves the height and width.
    Transposed convolutions restore them, odd sizes too.
    """

    def __init__(self, shape: Sequence[int], channels: Sequence[int], window: int, hidden: int) -> None:
        super().__init__()
        self.sizes = [[math.ceil(side / 2**depth) for side in shape] for depth in range(len(channels) + 1)]
        steps = list(pairwise([1, *channels]))
        self.down = nn.ModuleList(nn.Conv2d(a, b, window, 2, window // 2) for a, b in steps)
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, window, 2, window // 2) for a, b in steps)
        cells = channels[-1] * math.prod(self.sizes[-1])
        self.to_code, self.from_code = nn.Linear(cells, hidden), nn.Linear(hidden, cells)
        self.output_bias = nn.Parameter(torch.zeros(math.prod(shape)))

    def forward(self, rows: Tensor) -> Tensor:
        maps = rows.unflatten(1, (1, *self.sizes[0]))
        for layer in self.down:
            maps = layer(maps).relu()
        return self.to_code(maps.flatten(1))

    def decode(self, code: Tensor) -> Tensor:
        """Return a flattened image for each row of `code`, before any output function."""
        maps = self.from_code(code).unflatten(1, (-1, *self.sizes[-1]))
        for depth in reversed(range(len(self.up))):
            maps = self.up[depth](maps.relu(), output_size=self.sizes[depth])
        return maps.flatten(1) + self.output_bias


class PackedConvolution(nn.Linear):
    """A convolution from `inputs` to `outputs` channels over `window` tokens, with no document padded."""

    def __init__(self, inputs: int, outputs: int, window: int) -> None:
        super().__init__(window * inputs, outputs)
        self.window = window

    def over(self, rows: Tensor, documents: Packed) -> Tensor:
        """Return `rows`, one per token of `documents`, convolved. A window sees zeros beyond its document."""
        reach = self.window // 2
        places = documents.positions[:, None] + np.arange(-reach, reach + 1)
        inside = (places >= 0) & (places < documents.lengths[documents.owners, None])
        edged = F.pad(rows, (0, 0, reach, reach))
        windows = torch.stack([edged[shift : shift + len(rows)] for shift in range(self.window)], 1)
        return self((windows * rows.new_tensor(inside[:, :, None])).flatten(1))


class SequenceCoder(nn.Module):
    """Encodes word vectors of `width` into a code of width `hidden`, and decodes logits for `words` words.

    Each of `channels` is a convolution over `window` tokens. The mean of the last feature maps gives the
    code.
    """

    def __init__(self, words: int, width: int, channels: Sequence[int], window: int, hidden: int) -> None:
        super().__init__()
        self.stack = [PackedConvolution(a, b, window) for a, b in pairwise([width, *channels])]
        self.down = nn.ModuleList(self.stack)
        # At stride 1, a transposed convolution is a convolution.
        self.up = PackedConvolution(channels[-1], width, window)
        self.to_code, self.from_code = nn.Linear(channels[-1], hidden), nn.Linear(hidden, words, bias=False)
        self.output_bias = nn.Parameter(torch.zeros(words))

    def maps(self, vectors: Tensor, documents: Packed) -> Tensor:
        """Return the last feature maps of `vectors`. Both have a row per token of `documents`."""
        for layer in self.stack:
            vectors = layer.over(vectors, documents).relu()
        return vectors

    def pool(self, maps: Tensor, documents: Packed) -> Tensor:
        """Return a code for each of `documents`, from the mean of its rows of `maps`."""
        owners = torch.tensor(documents.owners, device=maps.device)
        sums = maps.new_zeros(len(documents), maps.shape[1]).index_add(0, owners, maps)
        return self.to_code(sums / maps.new_tensor(documents.lengths.clip(min=1)[:, None]))

    def decode(self, code: Tensor) -> Tensor:
        """Return the words' logits for each row of `code`."""
        return self.from_code(code) + self.output_bias
