"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), by tomotopy or gensim."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.sparse import csr_array
from scipy.special import digamma

from reprlab.data.corpus import TrainingData
from reprlab.data.packed import Packed
from reprlab.models.base import Context, Model
from reprlab.models.registry import register
from reprlab.models.traits import Traits
from reprlab.options import Options
from reprlab.progress import progress

MAX_ITERATIONS = 50
TOLERANCE = 1e-3
FOLD_IN_STEPS = 30


class LdaOptions(Options):
    """The options of `lda`."""

    # Topics.
    hidden: Annotated[int, Field(gt=0, lt=1 << 15)] = 50
    # `gibbs` is tomotopy's collapsed sampler, which suits short texts far better than gensim's `variational`.
    method: Literal["gibbs", "variational"] = "gibbs"
    # Passes over the corpus; null is 1000 for gibbs and 10 for variational.
    epochs: PositiveInt | None = None
    # Of the variational method.
    batch_size: PositiveInt = 2000
    # The Dirichlet prior of a document's topics; null is learned by gibbs, and 1 / hidden for variational.
    alpha: PositiveFloat | None = None
    # The Dirichlet prior of a topic's words; null is 0.01 for gibbs, and 1 / hidden for variational.
    eta: PositiveFloat | None = None


@register("lda")
class Lda(Model):
    """A document is a mixture of topics, and its vector is the posterior mean of that mixture."""

    options: LdaOptions
    traits = Traits(topics_from="components")

    @property
    def alpha(self) -> float:
        """Return the variational method's Dirichlet prior on a document's topics."""
        return self.options.alpha or 1 / self.options.hidden

    def fit(self, data: TrainingData, context: Context) -> None:
        if self.options.method == "gibbs":
            self._fit_gibbs(data, context)
        else:
            self._fit_variational(data, context)

    def _fit_gibbs(self, data: TrainingData, context: Context) -> None:
        import tomotopy

        options, eta = self.options, self.options.eta or 0.01
        sampler = tomotopy.LDAModel(k=options.hidden, alpha=options.alpha or 0.1, eta=eta, seed=context.seed)
        sampler.optim_interval = 0 if options.alpha else 10
        for words in self.view_split(data.train):
            if len(words):
                sampler.add_doc(list(map(str, words.tolist())))
        sampler.train(options.epochs or 1000, workers=1)  # threads race, and no two runs would agree
        posterior = np.full((options.hidden, self.schema.width), eta, np.float32)
        counts = [sampler.get_topic_word_dist(topic, normalize=False) for topic in range(options.hidden)]
        posterior[:, list(map(int, sampler.used_vocabs))] = counts
        self.arrays = {"posterior": posterior, "alpha": np.array(sampler.alpha, np.float32)}

    def _fit_variational(self, data: TrainingData, context: Context) -> None:
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaModel

        options, counts = self.options, self.view_split(data.train).to_sparse(self.schema.width)
        trained: Any = LdaModel(
            Sparse2Corpus(counts, documents_columns=False),
            options.hidden,
            dict(enumerate(self.schema.vocabulary)),
            chunksize=options.batch_size,
            passes=options.epochs or 10,
            alpha=self.alpha,
            eta=options.eta,
            eval_every=None,
            random_state=context.seed,
            # In float32, gensim's guard against division by zero swamps the weights of many topics.
            dtype=np.float64,
        )
        self.arrays["posterior"] = trained.state.get_lambda().astype(np.float32)

    def document_vectors(self, items: Packed) -> np.ndarray:
        """Infer each document's mixture of topics.

        gensim's own inference starts from random numbers, so a text would not always get one vector.
        """
        if "alpha" in self.arrays:
            return self._fold_in(items)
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

    def _fold_in(self, items: Packed) -> np.ndarray:
        """Infer the mixtures by CVB0 (Asuncion et al. 2009), the sampler's inference without its noise."""
        by_word, alpha = np.ascontiguousarray(self.topic_weights().T), self.arrays["alpha"]
        blocks = [np.zeros((0, len(alpha)), np.float32)]
        for block in items.chunks(1 << 14):
            membership = csr_array(
                (np.ones(len(block.tokens), np.float32), np.arange(len(block.tokens)), block.offsets),
                shape=(len(block), len(block.tokens)),
            )
            likelihoods, owners = by_word[block.tokens], block.owners
            shares = np.zeros_like(likelihoods)
            for _ in range(FOLD_IN_STEPS):
                updated = likelihoods * ((membership @ shares)[owners] - shares + alpha)
                shares = (shares + updated / updated.sum(axis=1, keepdims=True)) / 2
            totals = membership @ shares + alpha
            blocks.append(totals / totals.sum(axis=1, keepdims=True))
        return np.concatenate(blocks)

    def topic_weights(self) -> np.ndarray:
        return self.arrays["posterior"] / self.arrays["posterior"].sum(axis=1, keepdims=True)


def _geometric_mean(dirichlets: np.ndarray) -> np.ndarray:
    return np.exp(digamma(dirichlets) - digamma(dirichlets.sum(axis=1, keepdims=True)))
