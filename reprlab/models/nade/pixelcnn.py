"""PixelCNN (van den Oord, Kalchbrenner and Kavukcuoglu 2016)."""

from itertools import product
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.errors import InputError
from reprlab.models.nade.density import DensityModel, DensityOptions
from reprlab.models.registry import register

# An image's vector is the last feature map, averaged over each cell of a grid this many cells wide.
GRID = 4


class PixelCnnOptions(DensityOptions):
    """The options of `pixelcnn`."""

    # Channels.
    hidden: PositiveInt = 32
    # Residual 3 x 3 convolutions after the first layer.
    layers: NonNegativeInt = 4
    # How many pixels up and to each side the first layer sees.
    reach: PositiveInt = 3
    # Grey images are rounded to this many shades. Binary images have two.
    levels: Annotated[int, Field(ge=2, le=256)] = 16

    epochs: PositiveInt = 5
    batch_size: PositiveInt = 32


class MaskedConvolution(nn.Conv2d):
    """A convolution from `inputs` to `outputs` channels that sees only earlier pixels within `reach`.

    Those are the rows above and the pixels to the left. With `centre`, it sees its own place too.
    """

    mask: Tensor

    def __init__(self, inputs: int, outputs: int, reach: int, *, centre: bool) -> None:
        # The rows below would all be masked, so the kernel has none.
        super().__init__(inputs, outputs, (reach + 1, 2 * reach + 1), padding=reach)
        self.register_buffer("mask", torch.ones(self.kernel_size), persistent=False)
        self.mask[-1, reach + centre :] = 0

    def forward(self, maps: Tensor) -> Tensor:
        return F.conv2d(maps, self.weight * self.mask, self.bias, padding=self.padding)[:, :, : maps.shape[2]]


@register("pixelcnn")
class PixelCnn(DensityModel):
    """Predicts each pixel from those above it and to its left, with masked convolutions."""

    options: PixelCnnOptions
    accepts = ("binary", "unit")

    @classmethod
    def check_shape(cls, options: PixelCnnOptions, shape: list[int]) -> None:
        if len(shape) != 2:
            raise InputError(
                "pixelcnn needs images, not flat rows. Give the corpus a shape: [height, width]."
            )

    @property
    def levels(self) -> int:
        """Return the number of shades that a pixel can take."""
        return 2 if self.schema.kind == "binary" else self.options.levels

    def build(self) -> None:
        channels = self.options.hidden
        self.first = MaskedConvolution(1, channels, self.options.reach, centre=False)
        self.blocks = nn.ModuleList(
            MaskedConvolution(channels, channels, 1, centre=True) for _ in range(self.options.layers)
        )
        self.U = nn.Parameter(torch.zeros(self.levels, channels, 1, 1))
        self.b = nn.Parameter(torch.zeros(self.levels))

    def initialize(self, train: np.ndarray) -> None:
        half = 0.5 / (self.levels - 1)
        counts = np.histogram(train, self.levels, (-half, 1 + half))[0] + 1
        self.b.copy_(self.tensor(np.log(counts / counts.sum())))

    def shades(self, examples: Tensor) -> Tensor:
        """Return the flattened `examples` as one-channel images of whole numbers below `levels`."""
        return (examples * (self.levels - 1)).round().view(-1, 1, *self.schema.shape)

    def features(self, shades: Tensor) -> Tensor:
        """Return the last feature maps of the images `shades`."""
        # From -1 to 1, so that the zeros beyond the border differ from black.
        maps = self.first(2 * shades / (self.levels - 1) - 1).contiguous(memory_format=torch.channels_last)
        for block in self.blocks:
            maps = maps + block(maps.relu())
        return maps.relu()

    def logits(self, shades: Tensor) -> Tensor:
        """Return a logit for each level of each pixel of `shades`, given the pixels before it."""
        return F.conv2d(self.features(shades), self.U, self.b)

    def conditionals(self, examples: Tensor) -> Tensor:
        shades = self.shades(examples)
        return self.logits(shades).log_softmax(1).gather(1, shades.long()).flatten(1)

    def generate(self, count: int) -> Tensor:
        shades, sight = self.blank(count, 1, *self.schema.shape), self.options.reach + self.options.layers
        for row, column in product(*map(range, self.schema.shape)):
            # Pixels out of sight change nothing, so they are not convolved.
            top, left = max(0, row - sight), max(0, column - sight)
            logits = self.logits(shades[:, :, top : row + 1, left : column + sight + 1])
            shades[:, :, row, column] = torch.multinomial(logits[:, :, -1, column - left].softmax(1), 1)
        return shades.flatten(1) / (self.levels - 1)

    def document_vectors(self, items: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return self.in_batches(self.embed, items, self.options.batch_size)

    def embed(self, batch: np.ndarray) -> Tensor:
        return F.adaptive_avg_pool2d(self.features(self.shades(self.dense(batch))), GRID).flatten(1)
