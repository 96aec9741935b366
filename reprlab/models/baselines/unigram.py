"""Word frequencies: the likelihood that any model of documents has to beat."""

import numpy as np
from pydantic import PositiveFloat
from scipy.sparse import csr_array

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.options import Options


class UnigramOptions(Options):
    """The options of `unigram`."""

    smoothing: PositiveFloat = 1.0


@register("unigram")
class Unigram(Model):
    """Smoothed word frequencies; a document's vector is its own frequencies."""

    options: UnigramOptions

    def fit(self, data: TrainingData, context: Context) -> None:
        counts = self.view(data.train.items).word_counts(self.schema.width) + self.options.smoothing
        self.arrays["log_probability"] = np.log(counts / counts.sum())

    def feature_names(self) -> list[str] | None:
        return self.vocabulary

    def document_vectors(self, items: Packed) -> csr_array:
        counts = items.to_sparse(self.schema.width)
        counts.data /= np.repeat(items.lengths, np.diff(counts.indptr))
        return counts

    def exact_log_likelihood(self, items: Packed) -> np.ndarray:
        return (items.to_sparse(self.schema.width) @ self.arrays["log_probability"])[:, None]

    def draw(self, count: int, length: int, seed: int) -> Packed:
        probabilities = np.exp(self.arrays["log_probability"])
        words = np.random.default_rng(seed).choice(len(probabilities), count * length, p=probabilities)
        return Packed.from_lengths(words, [length] * count)
