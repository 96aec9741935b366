"""Whether new text differs from a corpus, how, and how surely."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact, norm

from reprlab.data.copies import copy_groups
from reprlab.data.corpus import Corpus
from reprlab.data.stop_words import FOR_TOPICS
from reprlab.data.vocabulary import Tokenised
from reprlab.errors import InputError
from reprlab.metrics.familiarity import REFUSED_SHARE, Familiarity, least_familiar
from reprlab.metrics.uncertainty import holm
from reprlab.models.base import Model
from reprlab.models.derived.base import fit_standard_form, standard_form, vectors_of
from reprlab.models.derived.ensemble import main_view
from reprlab.routing.router import Router

ALARM = 0.01
FEWEST_ROWS, MOST_ROWS, INDEX_ROWS = 20, 2000, 20_000
# The first test counts the texts that are less familiar than all but this share of held-out ones.
TAIL = 0.1
PERMUTATIONS, SHARPNESS = 999, 5
SHOWN_WORDS = 10


@dataclass(frozen=True)
class Drift:
    """The answer for one batch of new texts."""

    drifted: bool
    # The chance of so large a difference if nothing had changed, corrected for the two tests.
    p: float
    # The share of new texts that are unfamiliar, which is why `predict` would refuse them.
    unfamiliar_share: float
    # Of a test of whether the new texts are less familiar than held-out ones.
    unfamiliar_p: float
    # Of a test of whether the new texts fall in other places, or in other shares, than held-out ones.
    mix_p: float
    more_frequent_words: list[str]
    less_frequent_words: list[str]
    # For each new text, its `familiarity`, whether it is `unfamiliar`, and how many `copies`
    # it has among the new texts.
    rows: pd.DataFrame

    def causes(self) -> list[str]:
        """Return a sentence on each test that raised the alarm, and none if there was no alarm."""
        sentences = [
            f"Its rows are less like the training text than usual. {self.unfamiliar_share:.0%} are "
            f"unfamiliar, where up to {REFUSED_SHARE:.0%} is usual.",
            "Its mix of themes differs.",
        ]
        corrected = holm([self.unfamiliar_p, self.mix_p])
        return [sentence for sentence, p in zip(sentences, corrected, strict=True) if p < ALARM]


class DriftCheck:
    """Compares batches with a corpus's validation texts, which its model has not been trained on either.

    Args:
        model: A model of text.
        corpus: The corpus that it was trained on.
        router: The router on its vectors, which then says which texts are unfamiliar.
    """

    def __init__(self, model: Model, corpus: Corpus, router: Router | None = None) -> None:
        if corpus.trains_on_every_document:
            raise InputError(
                "Drift needs held-out documents, and a corpus with `query` holds out only queries."
            )
        # A text that repeats training, or another held-out one, is no fresh draw from their source.
        fresh = np.flatnonzero(~corpus.repeats("validation"))
        fresh = fresh[_one_of_each(corpus.validation.groups[fresh])]
        if len(fresh) < FEWEST_ROWS:
            raise InputError(
                f"Drift is measured against the validation split, which needs {FEWEST_ROWS} rows that differ."
            )
        train, held_out = (
            corpus.train.sample(INDEX_ROWS, 0),
            corpus.validation.take(fresh).sample(MOST_ROWS, 0),
        )
        self.routed, model = model, main_view(model)
        vectors = vectors_of(model, train, corpus.schema)
        self.model, self.form, self.texts = model, fit_standard_form(vectors, 0), held_out.texts
        self.router, self.familiarity = router, Familiarity.fit(vectors)[0]
        held_out_vectors = vectors_of(model, held_out, corpus.schema)
        self.reference = standard_form(held_out_vectors, self.form)
        self.usual = self.familiarity.of(held_out_vectors)

    def __call__(self, texts: list[str]) -> Drift:
        """Test a batch of `texts`. Blank ones take no part, and copies count once."""
        filled = np.flatnonzero([bool(text.strip()) for text in texts])
        texts, total = self.model.schema.read([texts[row] for row in filled]), len(texts)
        groups = copy_groups(texts)
        if len(counted := _one_of_each(groups)) < FEWEST_ROWS:
            raise InputError(
                f"There are {len(counted)} different texts, and a test of drift needs at least {FEWEST_ROWS}."
            )
        vectors = self.model.encode_known(texts)
        rows, familiarity = standard_form(vectors, self.form), self.familiarity.of(vectors)
        edge = np.quantile(self.usual, TAIL)
        counts = [[(side < edge).sum(), (side >= edge).sum()] for side in (familiarity[counted], self.usual)]
        unfamiliar_p = float(fisher_exact(counts, "greater").pvalue)
        mix_p = _mix_p(rows[counted], self.reference)
        is_unfamiliar = familiarity < least_familiar(self.usual)
        if self.router:
            routed = vectors if self.routed is self.model else self.routed.encode_known(texts)
            is_unfamiliar = self.router.decide(routed, np.ones(len(texts), bool))[0].is_unfamiliar
        p, share = min(holm([unfamiliar_p, mix_p])), float(is_unfamiliar[counted].mean())
        columns = {"familiarity": familiarity.astype(float).round(4), "unfamiliar": is_unfamiliar}
        table = pd.DataFrame(columns | {"copies": np.bincount(groups)[groups] - 1}, filled)
        words = self._changed_words([texts[row] for row in counted])
        return Drift(p < ALARM, p, share, unfamiliar_p, mix_p, *words, table.reindex(range(total)))

    def _changed_words(self, texts: list[str]) -> tuple[list[str], list[str]]:
        """Those whose share of texts has risen or fallen most surely."""
        both = Tokenised.from_texts([*texts, *self.texts], self.model.schema.tokenize)
        bags, sizes = both.documents.capped("sets"), (len(texts), len(self.texts))
        new, old = (part.word_counts(len(both.words)) for part in (bags[: sizes[0]], bags[sizes[0] :]))
        share = (new + old) / sum(sizes)
        z = (new / sizes[0] - old / sizes[1]) / np.sqrt(
            share * (1 - share) * (1 / sizes[0] + 1 / sizes[1]) + 1e-12
        )
        z *= [word not in FOR_TOPICS and uses >= 4 for word, uses in zip(both.words, new + old, strict=True)]
        risen, fallen = (
            [
                both.words[w]
                for w in np.argsort(-scores, kind="stable")[:SHOWN_WORDS]
                if scores[w] > norm.isf(0.001)
            ]
            for scores in (z, -z)
        )
        return risen, fallen


def _one_of_each(groups: np.ndarray) -> np.ndarray:
    """A random row of each group, so that originals and forwards keep their shares."""
    order = np.random.default_rng(0).permutation(len(groups))
    return np.sort(order[np.unique(groups[order], return_index=True)[1]])


def _mix_p(rows: np.ndarray, reference: np.ndarray) -> float:
    """A permutation test of the maximum mean discrepancy (Gretton et al. 2012)."""
    rng = np.random.default_rng(0)
    both = np.vstack([rows[rng.permutation(len(rows))[:MOST_ROWS]], reference])
    kernel, count = np.exp(SHARPNESS * (both @ both.T - 1)), len(both) - len(reference)
    signs = np.where(np.arange(len(both)) < count, 1 / count, -1 / len(reference)).astype(np.float32)
    draws = np.array([signs, *(rng.permutation(signs) for _ in range(PERMUTATIONS))])
    discrepancy = ((draws @ kernel) * draws).sum(axis=1)
    return float(np.mean(discrepancy >= discrepancy[0] - 1e-9))
