"""The convolutional autoencoder (Masci et al. 2011), over images and over sequences of word vectors."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
import torch
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.data.schema import Items
from reprlab.errors import InputError
from reprlab.models.autoencoders.base import BaseAutoencoder
from reprlab.models.base import Context, Parent
from reprlab.models.capabilities import WordVectors
from reprlab.models.priors import aligned_vectors
from reprlab.models.registry import register
from reprlab.nn.convolution import ImageCoder, SequenceCoder
from reprlab.nn.reconstruction import corrupt
from reprlab.options import Fraction, Widths
from reprlab.training.options import TrainingOptions
from reprlab.training.trainer import Phase


class ConvolutionalOptions(TrainingOptions):
    """The options of `conv_ae`."""

    # The width of the code.
    hidden: PositiveInt = 100
    # A convolution per entry; null is [16, 32] for images and [128] for text.
    channels: Widths | None = None
    # A kernel's side, in pixels or words. It is odd.
    window: PositiveInt = 3
    # The share of pixels or words that are masked in training.
    noise_level: Fraction = 0.2
    # Text: the width of the word vectors, when there is no prior.
    word_width: PositiveInt = 64
    # Text: how many other words each rebuilt vector must be told apart from.
    negatives: PositiveInt = 32
    # Text: each step trains on a random stretch of a document, of at most this many words.
    crop: PositiveInt = 128

    @model_validator(mode="after")
    def _window_has_a_centre(self) -> Self:
        if self.window % 2 == 0:
            raise ValueError("window is centred on a pixel or a word, so it must be odd")
        return self


@register("conv_ae", epochs=10, batch_size=64)
class ConvolutionalAutoencoder(BaseAutoencoder):
    """Convolves an image, or the vectors of a text's words, down to a code and back."""

    options: ConvolutionalOptions
    vectors: Tensor

    @classmethod
    def parents(cls, options: ConvolutionalOptions) -> Mapping[str, Parent]:
        return {"prior": Parent(WordVectors)}

    @classmethod
    def check_shape(cls, options: ConvolutionalOptions, shape: list[int]) -> None:
        if len(shape) == 1:
            raise InputError("conv_ae takes images or text, not flat rows. Give `shape: [height, width]`.")

    @property
    def ordered(self) -> bool:
        return True

    def measure_data(self, data: TrainingData, context: Context) -> dict[str, Any]:
        if context.prior is None:
            return {}
        if self.schema.kind != "text":
            raise InputError("conv_ae.prior: word vectors are of no use on images. Set it to none.")
        return {"prior_width": aligned_vectors(context.prior, self.vocabulary).shape[1]}

    def build(self) -> None:
        super().build()
        options, words = self.options, self.schema.width
        self.coder: ImageCoder | SequenceCoder
        if self.schema.kind != "text":
            channels = options.channels or [16, 32]
            self.coder = ImageCoder(self.schema.shape, channels, options.window, options.hidden)
            return
        width = self.metadata.get("prior_width", options.word_width)
        self.coder = SequenceCoder(words, width, options.channels or [128], options.window, options.hidden)
        if "prior_width" in self.metadata:
            self.register_buffer("vectors", torch.zeros(words, width))
        else:
            self.vectors = nn.Parameter(0.1 * torch.randn(words, width))

    def phases(
        self, train: Items, validation: Items, data: TrainingData, context: Context
    ) -> Iterator[Phase]:
        self.start_from(train, self.coder.output_bias, pooled=True)
        if context.prior is not None:
            vectors = aligned_vectors(context.prior, self.vocabulary, standardize=True)
            self.vectors.copy_(self.tensor(vectors * vectors.shape[1] ** 0.5))
        loss = self.text_loss if self.schema.kind == "text" else self.image_loss
        yield Phase("rebuild", self.parameters(), loss, train, validation, self.options)

    def image_loss(self, batch: np.ndarray, rng: np.random.Generator) -> Tensor:
        """Return the mean loss of rebuilding the images of `batch` from partly masked copies."""
        values = self.dense(batch)
        code = self.coder(corrupt(self.scaled(values), "masking", self.options.noise_level))
        return self.mismatch(self.coder.decode(code), values)

    def text_loss(self, batch: Packed, rng: np.random.Generator) -> Tensor:
        """Return the loss of rebuilding a crop of each text of `batch`, cropped and masked by `rng`.

        The code rebuilds the word counts, and the feature maps rebuild each word's vector in its place.
        Learned vectors would minimise a squared error by all being equal. So a rebuilt vector has to pick its
        own word from others of the batch, which equal vectors can do only by chance.
        """
        assert isinstance(self.coder, SequenceCoder)
        batch = cropped(batch, self.options.crop, rng)
        clean = self._lookup(batch.tokens)
        is_unmasked = rng.random((len(clean), 1)) >= self.options.noise_level
        maps = self.coder.maps(clean * self.tensor(is_unmasked, clean.dtype), batch)
        rebuilt = self.coder.up.over(maps, batch)
        negatives = self._lookup(rng.choice(batch.tokens, self.options.negatives))
        logits = torch.cat([(rebuilt * clean).sum(1, keepdim=True), rebuilt @ negatives.T], 1)
        count_loss = self.mismatch(self.coder.decode(self.coder.pool(maps, batch)), self.dense(batch))
        return count_loss - logits.log_softmax(1)[:, 0].mean()

    def _lookup(self, tokens: np.ndarray) -> Tensor:
        return F.embedding(self.tensor(tokens, torch.long), self.vectors)

    def embed(self, batch: Items) -> Tensor:
        if isinstance(batch, Packed):
            assert isinstance(self.coder, SequenceCoder)
            return self.coder.pool(self.coder.maps(self._lookup(batch.tokens), batch), batch)
        return self.coder(self.scaled(self.dense(batch)))

    def outputs(self, batch: Items) -> Tensor:
        return self.coder.decode(self.embed(batch))


def cropped(documents: Packed, words: int, rng: np.random.Generator) -> Packed:
    """Return a run of at most `words` consecutive words from each of `documents`, placed by `rng`."""
    starts = rng.integers((documents.lengths - words).clip(min=0) + 1)
    places = documents.positions - starts[documents.owners]
    return documents.keep((places >= 0) & (places < words))
