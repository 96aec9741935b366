"""TF-IDF (Salton and Buckley 1988), in scikit-learn's form."""

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Options


class TfidfOptions(Options):
    """The options of `tfidf`."""

    # Use 1 + log(count) for the count.
    sublinear: bool = False


@register("tfidf")
class Tfidf(Model):
    """Counts weighted by inverse document frequency, at unit length."""

    options: TfidfOptions
    traits = Traits(baseline="TF-IDF")

    def fit(self, data: TrainingData, context: Context) -> None:
        from sklearn.feature_extraction.text import TfidfTransformer

        counts = data.train.documents.to_sparse(self.schema.width)
        self.arrays["idf"] = TfidfTransformer().fit(counts).idf_.astype(np.float32)

    def feature_names(self) -> list[str] | None:
        return self.vocabulary

    def document_vectors(self, items: Packed) -> np.ndarray | csr_array:
        return self.weighted(items)

    def weighted(self, items: Packed) -> csr_array:
        """Return the TF-IDF matrix of `items`, with rows at unit length."""
        matrix = items.to_sparse(self.schema.width)
        if self.options.sublinear:
            matrix.data = 1 + np.log(matrix.data)
        matrix.data *= self.arrays["idf"][matrix.indices]
        matrix.data /= np.repeat(np.sqrt((matrix * matrix).sum(axis=1)), np.diff(matrix.indptr))
        return matrix
