"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), by gensim's online variational Bayes."""

from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import digamma

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.options import Options
from reprlab.progress import progress

MAX_ITERATIONS = 50
TOLERANCE = 1e-3


class LdaOptions(Options):
    # Topics.
    hidden: PositiveInt = 50
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 2000
    # The Dirichlet priors of a document's topics and of a topic's words; null is 1 / hidden.
    alpha: PositiveFloat | None = None
    eta: PositiveFloat | None = None


@register("lda")
class Lda(Model):
    """A document is a mixture of topics, and its vector is the posterior mean of that mixture."""

    options: LdaOptions

    @property
    def alpha(self) -> float:
        return self.options.alpha or 1 / self.options.hidden

    def fit(self, data: TrainingData, context: Context) -> None:
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaModel

        options, counts = self.options, self.view_split(data.train).to_sparse(self.schema.width)
        trained: Any = LdaModel(
            Sparse2Corpus(counts, documents_columns=False),
            options.hidden,
            dict(enumerate(self.schema.vocabulary)),
            chunksize=options.batch_size,
            passes=options.epochs,
            alpha=self.alpha,
            eta=options.eta,
            eval_every=None,
            random_state=context.seed,
            # In float32, gensim's guard against division by zero swamps the weights of many topics.
            dtype=np.float64,
        )
        self.arrays["posterior"] = trained.state.get_lambda().astype(np.float32)

    def document_vectors(self, items: Packed) -> np.ndarray:
        """gensim's own inference starts from random numbers, so a text would not always get one vector."""
        by_word = np.ascontiguousarray(_geometric_mean(self.arrays["posterior"].astype(np.float64)).T)
        vectors = np.empty((len(items), self.options.hidden), np.float32)
        for row, document in enumerate(progress(items, "inferring", delay=2)):
            words, counts = np.unique(document, return_counts=True)
            weights, gamma = by_word[words], np.ones(self.options.hidden)
            for _ in range(MAX_ITERATIONS):
                last, shares = gamma, np.exp(digamma(gamma))
                gamma = self.alpha + shares * (counts / (weights @ shares + 1e-300) @ weights)
                if np.abs(gamma - last).sum() < TOLERANCE * len(gamma):
                    break
            vectors[row] = gamma / gamma.sum()
        return vectors

    def topic_weights(self) -> np.ndarray:
        return self.arrays["posterior"] / self.arrays["posterior"].sum(axis=1, keepdims=True)


def _geometric_mean(dirichlets: np.ndarray) -> np.ndarray:
    return np.exp(digamma(dirichlets) - digamma(dirichlets.sum(axis=1, keepdims=True)))
