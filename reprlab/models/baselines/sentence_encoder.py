"""A Hugging Face sentence model (Reimers and Gurevych 2019), as the modern baseline."""

from functools import cached_property

import numpy as np
from pydantic import PositiveInt

from reprlab.data.corpus import TrainingData
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.nn.hub import DEFAULT_ENCODER, EncoderName, HubEncoder, Pooling
from reprlab.options import Options


class SentenceOptions(Options):
    # A name on the hub, or a folder.
    encoder: EncoderName = DEFAULT_ENCODER
    revision: str | None = None
    pooling: Pooling = "mean"
    # Longer texts are cut.
    max_tokens: PositiveInt = 256


@register("sentence_encoder")
class SentenceEncoder(Model):
    """Reads the raw text, and learns nothing from the corpus. A saved one names its encoder and commit."""

    options: SentenceOptions
    reads = "text"

    @cached_property
    def _encoder(self) -> HubEncoder:
        return HubEncoder(self.options.encoder, self.metadata.get("revision") or self.options.revision)

    def fit(self, data: TrainingData, context: Context) -> None:
        self.metadata = {"revision": self._encoder.revision, "requirements": ["transformers"]}

    def document_vectors(self, items: list[str]) -> np.ndarray:
        return self._encoder.encode(items, self.options.pooling, self.options.max_tokens)
