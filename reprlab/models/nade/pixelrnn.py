"""PixelRNN with row LSTMs (van den Oord, Kalchbrenner and Kavukcuoglu 2016)."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.errors import InputError
from reprlab.models.nade.pixelcnn import MaskedConvolution, PixelCnn, PixelCnnOptions
from reprlab.models.registry import register

# An LSTM's output and its cell for one row of pixels, each as images by columns by channels.
State = tuple[Tensor, Tensor]


class PixelRnnOptions(PixelCnnOptions):
    """The options of `pixelrnn`."""

    # Residual row LSTMs after the first layer.
    layers: PositiveInt = 2

    # The step size at the start of training.
    learning_rate: PositiveFloat = 0.01
    # A longer gradient is shortened to this length, since one can grow from row to row. Null is no limit.
    clip_norm: PositiveFloat | None = 100.0


class RowLstm(nn.Module):
    """A residual LSTM of `channels` channels that moves down an image, a whole row at a time.

    A pixel's gates read the input at its own place and to its left, and the three nearest states of the row
    above. Channels come last, so that each of these convolutions is one matrix product.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(2 * channels, 4 * channels)
        self.from_above = nn.Linear(3 * channels, 4 * channels, bias=False)
        self.output = nn.Linear(channels, channels)

    def forward(self, row: Tensor, above: State | None) -> tuple[Tensor, State]:
        """Return the output and the state for the input `row`.

        `above` is the last state, or None at the top.
        """
        gates = self.from_input(neighbours(row, right=0))
        if above is not None:
            gates = gates + self.from_above(neighbours(above[0], right=1))
        # One sigmoid over all gates is faster than a function for each slice,
        # and tanh(x) is 2 sigmoid(2x) - 1.
        input_gate, forget_gate, output_gate, content = gates.sigmoid().chunk(4, -1)
        cell = input_gate * (2 * content - 1)
        if above is not None:
            cell = cell + forget_gate * above[1]
        hidden = output_gate * cell.tanh()
        return row + self.output(hidden), (hidden, cell)


def neighbours(row: Tensor, right: int) -> Tensor:
    """Return, for each place of `row`, the channels from one place left of it to `right` places on."""
    padded, width = F.pad(row, (0, 0, 1, right)), row.shape[1]
    return torch.cat([padded[:, start : start + width] for start in range(2 + right)], -1)


@register("pixelrnn")
class PixelRnn(PixelCnn):
    """Predicts each pixel from those above it and to its left, with LSTMs that move down the rows."""

    options: PixelRnnOptions

    @classmethod
    def check_shape(cls, options: PixelCnnOptions, shape: list[int]) -> None:
        if len(shape) != 2:
            raise InputError(
                "pixelrnn needs images, not flat rows. Give the corpus a shape: [height, width]."
            )

    def build(self) -> None:
        channels = self.options.hidden
        self.first = MaskedConvolution(1, channels, self.options.reach, centre=False)
        self.blocks = nn.ModuleList(RowLstm(channels) for _ in range(self.options.layers))
        self.U = nn.Parameter(torch.zeros(self.levels, channels, 1, 1))
        self.b = nn.Parameter(torch.zeros(self.levels))

    def masked_rows(self, shades: Tensor) -> tuple[Tensor, ...]:
        """Return each row of the first layer's maps of the images `shades`, with the channels last."""
        # From -1 to 1, so that the zeros beyond the border differ from black.
        return self.first(2 * shades / (self.levels - 1) - 1).permute(2, 0, 3, 1).contiguous().unbind()

    def step(self, row: Tensor, above: list[State] | None) -> tuple[Tensor, list[State]]:
        """Return the last features of one masked `row` and each LSTM's state, given their states `above`."""
        states = []
        for depth, block in enumerate(self.blocks):
            row, state = block(row, above[depth] if above else None)
            states.append(state)
        return row.relu(), states

    def features(self, shades: Tensor) -> Tensor:
        """Return the last feature maps of the images `shades`."""
        rows, states = [], None
        for row in self.masked_rows(shades):
            features, states = self.step(row, states)
            rows.append(features)
        return torch.stack(rows, 1).permute(0, 3, 1, 2)

    def generate(self, count: int) -> Tensor:
        (height, width), above = self.schema.shape, None
        shades = self.blank(count, 1, height, width)
        for row in range(height):
            # The states stand for all earlier rows, so only those in the first layer's reach are read again.
            near = shades[:, :, max(0, row - self.options.reach) : row + 1]
            for column in range(width):
                features, states = self.step(self.masked_rows(near)[-1], above)
                logits = F.linear(features[:, column], self.U.flatten(1), self.b)
                shades[:, :, row, column] = torch.multinomial(logits.softmax(1), 1)
            # No state of a row sees that row's last pixel, so these are already final.
            above = states
        return shades.flatten(1) / (self.levels - 1)
