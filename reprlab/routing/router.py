"""The router: from a text's vector to its labels, or to the reason why it gets none. Nothing else decides."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.corpus import NO_CLASS
from reprlab.errors import InputError
from reprlab.metrics import calibration
from reprlab.metrics.familiarity import Familiarity
from reprlab.metrics.promise import CONFIDENCE
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.promising import Evidence, Promise, make_promise
from reprlab.routing.tasks import LabelTask

# Why a text gets no label. A further reason is NO_CLASS.
NO_WORD, UNFAMILIAR, UNSURE, UNCHECKED = "no known word", "unfamiliar", "unsure", "unchecked"


@dataclass(frozen=True)
class ViewFit:
    """How one view of a text enters a classifier. Most models have a single view."""

    name: str
    # scikit-learn's C.
    strength: float
    # What its logits are multiplied by.
    weight: float = 1.0
    # The share of held-out rows that are right only with it, less those that are right only without it; and
    # the standard error of that.
    gain: float = 0.0
    gain_error: float = 0.0


@dataclass(frozen=True)
class Decisions:
    """What a router makes of some texts, in one label column."""

    task: LabelTask
    probabilities: np.ndarray
    # The likeliest classes of each text, also of a refused one.
    guessed: np.ndarray
    # The probability that its label is right, or without one, its guess.
    confidence: np.ndarray
    # Its top probability times its familiarity, and whether that is too low.
    scores: np.ndarray
    is_unfamiliar: np.ndarray
    # Why it gets no label, or "".
    reasons: np.ndarray
    # The shorter path that it gets in the place of its guess, or "".
    coarse: np.ndarray
    promise: Promise | None = None

    @property
    def chosen(self) -> np.ndarray:
        """Whether each text gets each class."""
        return self.guessed & ((self.reasons == "") & (self.coarse == ""))[:, None] & self.task.is_real_class

    @property
    def labels(self) -> list[list[str]]:
        """The labels that each text gets."""
        pairs = zip(self.coarse, self.task.names(self.chosen), strict=True)
        return [[path] if path else names for path, names in pairs]

    @property
    def has_real_guess(self) -> np.ndarray:
        """Whether each text has a guess, other than "none of these"."""
        return (self.guessed & self.task.is_real_class).any(axis=1)


@dataclass(frozen=True)
class ColumnRouter:
    """The part of a router that predicts one label column."""

    task: LabelTask
    classifier: LinearClassifier
    # None, if the classifier is a network's last layer.
    views: tuple[ViewFit, ...] = ()
    temperature: float = 1.0
    # Where a row may have several classes, the probability from which it gets each.
    cutoffs: np.ndarray | None = None
    # A text is unfamiliar if its top probability times its familiarity is below this.
    least_familiar: float = 0.0
    # What the corpus's ordinary rows say of it, and what random checks of live text do.
    corpus: Evidence = field(default_factory=Evidence)
    checks: Evidence = field(default_factory=Evidence)
    labelled_rows: int | None = None

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """Return the calibrated probability of each class, from the classifier's `logits`."""
        return calibration.probabilities(logits, self.temperature, self.task.several)

    def guess(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return whether each row would get each class with no refusal, and the chance that this is right."""
        return calibration.decide(probabilities, self.task.several, self.cutoffs)

    def promise(self, precision: float, confidence: float = CONFIDENCE, scores: Any = ()) -> Promise:
        """Return what can be promised for texts with these `scores`, or by default for the corpus's."""
        scores = np.asarray(scores)
        return make_promise(self.task.column, self.corpus, self.checks, scores, precision, confidence)

    def decide(
        self, logits: np.ndarray, familiarity: Any, has_known_word: np.ndarray, promise: Promise | None = None
    ) -> Decisions:
        """Decide on each text, under the threshold of a `promise` if there is one."""
        probabilities, threshold = self.probabilities(logits), promise.threshold if promise else 0
        (guessed, confidence), coarse = self.guess(probabilities), np.full(len(logits), "", object)
        if promise and (levels := self.task.levels):
            nodes, confidences = levels.descend(probabilities)
            guessed = nodes[:, -1:] == np.arange(guessed.shape[1])
            # The finest level that reaches the threshold. Where none does, -1 stands for the guess.
            finest = np.arange(len(nodes)), (confidences >= threshold).sum(axis=1) - 1
            confidence, is_coarse = confidences[finest], nodes[finest] != nodes[:, -1]
            coarse[is_coarse] = np.array(levels.nodes, object)[nodes[finest][is_coarse]]
        scores = probabilities.max(axis=1) * familiarity
        causes = {
            NO_WORD: ~has_known_word,
            NO_CLASS: ~(guessed & self.task.is_real_class).any(axis=1),
            UNFAMILIAR: scores < self.least_familiar,
            UNCHECKED: np.full(len(logits), bool(promise and promise.checks_needed)),
            UNSURE: confidence < threshold,
        }
        reasons = np.select(list(causes.values()), list(causes), "")
        guessed, confidence = guessed & has_known_word[:, None], confidence * has_known_word
        coarse[reasons != ""] = ""
        return Decisions(
            self.task,
            probabilities,
            guessed,
            confidence,
            scores,
            causes[UNFAMILIAR],
            reasons,
            coarse,
            promise,
        )


@dataclass(frozen=True)
class OutOfFold:
    """What a router's labelled rows got in its first column, from fits that lacked them."""

    # Numbered through the training split, validation and the drawn test split.
    rows: np.ndarray
    confidence: np.ndarray
    # A row for each of `rows`, and a column per class.
    chosen: csr_array


@dataclass(frozen=True)
class Router:
    """A classifier for each label column, with its calibration, its thresholds and its refusals."""

    columns: list[ColumnRouter]
    # One for each view that counts. Without any, no text is unfamiliar.
    familiarities: Sequence[Familiarity] = ()
    # Only a router that has learned from held-out labels too has this. It must not be scored on them.
    out_of_fold: OutOfFold | None = None

    @property
    def tasks(self) -> list[LabelTask]:
        """The label columns that it predicts."""
        return [column.task for column in self.columns]

    def probabilities(self, vectors: Any) -> dict[str, np.ndarray]:
        """Return, for each label column, a row for each of `vectors` and a probability per class."""
        return {
            column.task.column: column.probabilities(column.classifier.logits(vectors))
            for column in self.columns
        }

    def guesses(self, vectors: Any) -> dict[str, list[list[str]]]:
        """Return, for each column, the likeliest labels with no refusal. The leaderboard scores these."""
        pairs = zip(self.columns, self.probabilities(vectors).values(), strict=True)
        return {column.task.column: column.task.names(column.guess(found)[0]) for column, found in pairs}

    def decide(
        self,
        vectors: Any,
        has_known_word: np.ndarray,
        precision: float | None = None,
        confidence: float = CONFIDENCE,
        promises: Sequence[Promise | None] = (),
    ) -> list[Decisions]:
        """Decide on each text, for each label column.

        Args:
            vectors: A row per text, from the model that the router was fitted on.
            has_known_word: Whether that model can read anything in each text.
            precision: The share of the labels that must be right. Texts that are too unsure for it get none,
                and so do all of them if together they are unlike the rows that tested it.
            confidence: The chance that this promise holds.
            promises: Those that a sample of a larger file has got, in the place of `precision`.

        Raises:
            InputError: The labels are too few for `precision`, in every column.
        """
        familiarity = sum(view.share * view.of(vectors) for view in self.familiarities or ())
        familiarity, decisions = familiarity if self.familiarities else 1, []
        for column, promise in zip(self.columns, promises or [None] * len(self.columns), strict=True):
            logits = column.classifier.logits(vectors)
            if precision is not None:
                plain = column.decide(logits, familiarity, has_known_word)
                promise = column.promise(precision, confidence, plain.scores[plain.has_real_guess])
            decisions.append(column.decide(logits, familiarity, has_known_word, promise))
        hopeless = [p.problem for d in decisions if (p := d.promise) and p.problem and not p.checks_needed]
        if len(hopeless) == len(decisions):
            raise InputError(f"precision: {' '.join(hopeless)}")
        return decisions
