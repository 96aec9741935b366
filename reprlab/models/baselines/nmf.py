"""Non-negative matrix factorisation (Lee and Seung 1999), by scikit-learn's coordinate descent."""

import warnings
from typing import Any

import numpy as np
from pydantic import PositiveInt

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context
from reprlab.models.baselines.tfidf import Tfidf, TfidfOptions
from reprlab.models.registry import register
from reprlab.models.traits import Traits

# Fixed, because a tolerance would make a document's vector depend on the others in its batch.
INFERENCE_STEPS = 30


class NmfOptions(TfidfOptions):
    """The options of `nmf`."""

    # Topics; fewer, if the corpus has fewer documents or words.
    hidden: PositiveInt = 50
    epochs: PositiveInt = 100


@register("nmf")
class Nmf(Tfidf):
    """The TF-IDF matrix as the product of two with no negative entry."""

    options: NmfOptions
    traits = Traits(limited_by_data=("hidden",), topics_from="components")

    def fit(self, data: TrainingData, context: Context) -> None:
        super().fit(data, context)
        matrix = self.weighted(self.view_split(data.train))
        rank = min(self.options.hidden, *matrix.shape)
        settings = {"init": "nndsvdar", "max_iter": self.options.epochs, "random_state": context.seed}
        topics = _factorise(matrix, n_components=rank, **settings)[1]
        # The split of scale between the factors is arbitrary, and would weigh topics in a cosine.
        self.arrays["topics"] = topics / np.maximum(np.linalg.norm(topics, axis=1, keepdims=True), 1e-12)
        self.metadata["requirements"] = ["scikit-learn"]

    def feature_names(self) -> None:
        return None

    def document_vectors(self, items: Packed) -> np.ndarray:
        topics = self.topic_weights()
        if not len(items):
            return np.zeros((0, len(topics)), np.float32)
        return _factorise(self.weighted(items), H=topics, update_H=False, max_iter=INFERENCE_STEPS, tol=0)[0]

    def topic_weights(self) -> np.ndarray:
        return self.arrays["topics"]


def _factorise(matrix: Any, **settings: Any) -> tuple[np.ndarray, np.ndarray, int]:
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return non_negative_factorization(matrix, **settings)
