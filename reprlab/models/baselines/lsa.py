"""Latent semantic analysis (Deerwester et al. 1990)."""

import numpy as np
from pydantic import PositiveInt

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context
from reprlab.models.baselines.tfidf import Tfidf, TfidfOptions
from reprlab.models.registry import register
from reprlab.models.traits import Traits


class LsaOptions(TfidfOptions):
    """The options of `lsa`."""

    # Fewer, if the corpus has fewer documents or words.
    hidden: PositiveInt = 200


@register("lsa")
class Lsa(Tfidf):
    """A truncated SVD of the TF-IDF matrix."""

    options: LsaOptions
    traits = Traits(limited_by_data=("hidden",), topics_from="components")

    def fit(self, data: TrainingData, context: Context) -> None:
        from sklearn.utils.extmath import randomized_svd

        super().fit(data, context)
        matrix = self.weighted(self.view(data.train.items))
        rank = min(self.options.hidden, *matrix.shape)
        components = randomized_svd(matrix, rank, n_iter=7, random_state=context.seed)[2]
        # A singular vector's sign is arbitrary. Its heaviest word is made positive, to lead its topic.
        heaviest = components[np.arange(rank), np.abs(components).argmax(axis=1)]
        self.arrays["components"] = np.ascontiguousarray(components * np.sign(heaviest)[:, None], np.float32)

    def feature_names(self) -> None:
        return None

    def document_vectors(self, items: Packed) -> np.ndarray:
        return self.weighted(items) @ self.word_vectors()

    def topic_weights(self) -> np.ndarray:
        return self.arrays["components"]

    def word_vectors(self) -> np.ndarray:
        return self.arrays["components"].T
