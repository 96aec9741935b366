"""The router: from a text's vector to its labels, or to the reason why it gets none. Nothing else decides."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.corpus import NO_CLASS
from reprlab.errors import InputError
from reprlab.metrics import calibration, promise
from reprlab.metrics.familiarity import Familiarity
from reprlab.routing.linear import LinearClassifier
from reprlab.routing.tasks import LabelTask

# Why a text gets no label. The fourth reason is NO_CLASS.
NO_WORD, UNFAMILIAR, UNSURE = "no known word", "unfamiliar", "unsure"


@dataclass(frozen=True)
class Calibration:
    """What rows that a classifier had not learned from say about its confidence."""

    temperature: float = 1.0
    # From `promise.tally`: for each threshold, how many of those rows reach it, and how many are wrong.
    tally: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))


@dataclass(frozen=True)
class ColumnRouter:
    """The part of a router that predicts one label column."""

    task: LabelTask
    classifier: LinearClassifier
    calibration: Calibration = field(default_factory=Calibration)
    # A text is unfamiliar if its top probability times its familiarity is below this.
    least_familiar: float = 0.0
    # The classifier's C, unless it is a network's last layer.
    strength: float | None = None
    labelled_rows: int | None = None

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """Return the calibrated probability of each class, from the classifier's `logits`."""
        return calibration.probabilities(logits, self.calibration.temperature, self.task.several)

    def threshold(self, precision: float, confidence: float = promise.CONFIDENCE) -> tuple[float, float]:
        """Return the lowest confidence that holds `precision`, and the share of tested rows that reach it.

        Raises:
            InputError: No threshold holds it. The message says what can be promised.
        """
        for name, value in (("precision", precision), ("confidence", confidence)):
            if not 0 < value < 1:
                raise InputError(f"{name}: give a share above 0 and below 1, such as 0.95, not {value:g}.")
        if (found := promise.promised(tally := self.calibration.tally, precision, confidence)) is not None:
            return found[promise.THRESHOLD], found[promise.ANSWERED] / self.tested_rows
        if not self.tested_rows:
            raise InputError(
                "precision: no labelled row has tested this model, so it can promise nothing. "
                "`reprlab suggest` lists the rows to label first."
            )
        advice = "Even its surest answers fall short, so it needs cleaner labels, many more, or another run."
        best = promise.best_promise(tally, confidence)
        if needed := promise.rows_needed(tally, precision, confidence):
            advice = f"About {float(f'{needed - self.tested_rows:.2g}'):,.0f} more like them would do."
        raise InputError(
            f"precision: {self.tested_rows:,} labels of {self.task.column} cannot promise {precision:g} with "
            f"{confidence:.0%} confidence. They can promise {best:g}. {advice}"
        )

    @property
    def tested_rows(self) -> int:
        """How many rows its promise rests on."""
        return int(self.calibration.tally[:, promise.ANSWERED].max(initial=0))


@dataclass(frozen=True)
class OutOfFold:
    """What a router's labelled rows got in its first column, from fits that lacked them."""

    # Numbered through the training split, validation and the drawn test split.
    rows: np.ndarray
    confidence: np.ndarray
    # A row for each of `rows`, and a column per class.
    chosen: csr_array


@dataclass(frozen=True)
class Decisions:
    """What a router makes of some texts, in one label column."""

    task: LabelTask
    probabilities: np.ndarray
    # The likeliest classes of each text, also of a refused one, and the probability that they are right.
    guessed: np.ndarray
    confidence: np.ndarray
    is_unfamiliar: np.ndarray
    # Why a text gets no label, or "".
    reasons: np.ndarray

    @property
    def chosen(self) -> np.ndarray:
        """Whether each text gets each class."""
        return self.guessed & (self.reasons == "")[:, None] & self.task.is_real_class

    @property
    def labels(self) -> list[list[str]]:
        """The labels that each text gets."""
        return self.task.names(self.chosen)


@dataclass(frozen=True)
class Router:
    """A classifier for each label column, with its calibration, its thresholds and its refusals."""

    columns: list[ColumnRouter]
    # Without it, no text is unfamiliar.
    familiarity: Familiarity | None = None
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
        probabilities = self.probabilities(vectors)
        return {
            task.column: task.names(calibration.decide(probabilities[task.column], task.several)[0])
            for task in self.tasks
        }

    def decide(
        self,
        vectors: Any,
        has_known_word: np.ndarray,
        precision: float | None = None,
        confidence: float = promise.CONFIDENCE,
    ) -> list[Decisions]:
        """Decide on each text, for each label column.

        Args:
            vectors: A row per text, from the model that the router was fitted on.
            has_known_word: Whether that model can read anything in each text.
            precision: The share of the labels that must be right. Texts that are too unsure for it get none.
            confidence: The chance that this promise holds, on text like the corpus's.
        """
        familiarity = self.familiarity.of(vectors) if self.familiarity else 1
        decisions = []
        for column, probabilities in zip(self.columns, self.probabilities(vectors).values(), strict=True):
            threshold = 0 if precision is None else column.threshold(precision, confidence)[0]
            guessed, guess_confidence = calibration.decide(probabilities, column.task.several)
            causes = {
                NO_WORD: ~has_known_word,
                NO_CLASS: ~(guessed & column.task.is_real_class).any(axis=1),
                UNFAMILIAR: probabilities.max(axis=1) * familiarity < column.least_familiar,
                UNSURE: guess_confidence < threshold,
            }
            reasons = np.select(list(causes.values()), list(causes), "")
            guessed, guess_confidence = guessed & has_known_word[:, None], guess_confidence * has_known_word
            decisions.append(
                Decisions(column.task, probabilities, guessed, guess_confidence, causes[UNFAMILIAR], reasons)
            )
        return decisions
