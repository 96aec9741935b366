"""Word vectors from counts (Levy, Goldberg and Dagan 2015)."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from scipy.sparse import csr_array

from reprlab.data.cooccurrence import cooccurrence
from reprlab.data.corpus import TrainingData
from reprlab.models.base import Context
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.models.words.base import WordModel, WordOptions


class PpmiOptions(WordOptions):
    """The options of `ppmi_svd`."""

    hidden: PositiveInt = 100
    window: PositiveInt = 5
    # Context counts are raised to this power, which tempers PMI's taste for rare words.
    context_power: Annotated[float, Field(gt=0, le=1)] = 0.75
    singular_power: Annotated[float, Field(ge=0, le=1)] = 0.5


def positive_pmi(counts: csr_array, context_power: float) -> csr_array:
    """Return the positive PMI of the symmetric `counts`, with context totals raised to `context_power`."""
    totals = np.maximum(counts.sum(axis=1), 1).astype(np.float64)
    contexts = totals**context_power * (counts.sum(axis=1) > 0)
    matrix = counts.astype(np.float32)
    matrix.data /= np.repeat(totals.astype(np.float32), np.diff(matrix.indptr))
    matrix.data /= (contexts / max(contexts.sum(), 1)).astype(np.float32)[matrix.indices]
    matrix.data = np.log(matrix.data).clip(min=0)
    matrix.eliminate_zeros()
    return matrix


@register("ppmi_svd")
class PpmiSvd(WordModel):
    """A truncated SVD of the positive PMI of windowed co-occurrence."""

    options: PpmiOptions
    traits = Traits(limited_by_data=("hidden", "window"))

    @staticmethod
    def cooccurrence_window(options: PpmiOptions) -> int:
        return options.window

    def fit(self, data: TrainingData, context: Context) -> None:
        from sklearn.utils.extmath import randomized_svd

        counts = context.cooccurrence
        if counts is None:
            counts = cooccurrence(data.train.documents, self.schema.width, self.options.window)
        rank = min(self.options.hidden, self.schema.width)
        matrix = positive_pmi(counts, self.options.context_power)
        left, values, _ = randomized_svd(matrix, rank, n_iter=7, random_state=context.seed)
        self.arrays["vectors"] = np.ascontiguousarray(left * values**self.options.singular_power, np.float32)
