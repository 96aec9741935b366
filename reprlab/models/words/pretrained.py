"""Word vectors made elsewhere: from a file, from a Hugging Face encoder, or both side by side."""

import tempfile
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import PositiveInt, model_validator

from reprlab.data.corpus import TrainingData
from reprlab.data.corpus_options import Encoding
from reprlab.data.download import fetch
from reprlab.data.readers.streams import Input
from reprlab.data.sources import File
from reprlab.data.vector_files import read_vectors
from reprlab.models.base import Context
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.models.words.base import WordModel, WordOptions
from reprlab.nn.hub import EncoderName, locate
from reprlab.nn.priors import standardized
from reprlab.training.options import Device

WORD_TOKENS = 32


class PretrainedOptions(WordOptions):
    """The options of `pretrained`."""

    # A GloVe, word2vec or fastText file: text, or binary if it ends in .bin; plain or compressed.
    source: File | None = None
    encoding: Encoding = "utf-8"
    # A Hugging Face model's name or folder. Each word is encoded as a text of its own.
    encoder: EncoderName | None = None
    revision: str | None = None
    device: Device = "auto"
    # Keep only this many principal components.
    components: PositiveInt | None = None

    @model_validator(mode="after")
    def _has_an_origin(self) -> Self:
        if self.source is None and self.encoder is None:
            raise ValueError("give a source file, an encoder, or both")
        return self


@register("pretrained")
class Pretrained(WordModel):
    """Vectors for the vocabulary, from a vectors file or a Hugging Face encoder."""

    options: PretrainedOptions
    traits = Traits(limited_by_data=("components",))

    def fit(self, data: TrainingData, context: Context) -> None:
        options, parts = self.options, []
        if options.source:
            with tempfile.TemporaryDirectory() as scratch:
                file = Input(fetch(options.source, Path(scratch)), str(options.source), options.encoding)
                parts.append(read_vectors(file, self.vocabulary))
        if options.encoder:
            from reprlab.nn.torch_encoder import TorchEncoder

            folder, self.metadata["revision"] = locate(options.encoder, options.revision)
            parts.append(TorchEncoder(folder, options.device).encode(self.vocabulary, "mean", WORD_TOKENS))
        vectors = parts[0] if len(parts) == 1 else np.hstack([standardized(part) for part in parts])
        if options.components and options.components < min(vectors.shape):
            centred = standardized(vectors)
            vectors = centred @ np.linalg.svd(centred, full_matrices=False)[2][: options.components].T
        self.arrays["vectors"] = vectors
        known, counts = vectors.any(axis=1), data.train.documents.word_counts(self.schema.width)
        self.metadata |= {
            "coverage": float(known.mean()),
            "token_coverage": float(counts[known].sum() / counts.sum()),
        }
