"""Models that are a table of word vectors."""

from typing import Literal

import numpy as np

from reprlab.data.packed import Packed
from reprlab.models.base import Model
from reprlab.options import Options


class WordOptions(Options):
    """The options that every table of word vectors has."""

    pooling: Literal["mean", "sum"] = "mean"


class WordModel(Model):
    """A model whose document vector is the sum or mean of its words'. Subclasses fill `arrays["vectors"]`."""

    options: WordOptions

    def word_vectors(self) -> np.ndarray:
        return self.arrays["vectors"]

    def document_vectors(self, items: Packed) -> np.ndarray:
        sums = items.to_sparse(self.schema.width) @ self.word_vectors()
        if self.options.pooling == "mean":
            sums /= np.maximum(items.lengths, 1)[:, None]
        return sums
