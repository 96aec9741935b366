"""What the models that predict labels share: label columns, calibration, and the decision on each text."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import chain
from typing import Any, NotRequired, TypedDict

import numpy as np

from reprlab.data.corpus import NO_CLASS, Split
from reprlab.data.splits import looks_like_ids
from reprlab.errors import InputError
from reprlab.metrics import calibration, familiarity, promise
from reprlab.models.base import Model

# Why a text gets no label.
NO_WORD, UNFAMILIAR, UNSURE = "no known word", "unfamiliar", "unsure"
FAMILIAR = "familiar."


class LabelTask(TypedDict):
    """One label column that a model predicts."""

    column: str
    classes: list[str]
    several: bool
    temperature: NotRequired[float]
    # From `promise.tally`, on rows that it had not learned from. Format 1 has `curve` instead.
    tally: NotRequired[list[list[float]]]
    curve: NotRequired[list[list[float]]]
    # A text is refused if its top probability times its familiarity is below this.
    least_familiar: NotRequired[float]
    # How many labelled rows it learned from.
    labelled_rows: NotRequired[int]


@dataclass(frozen=True)
class Decisions:
    """What a model makes of some texts, in one label column."""

    task: LabelTask
    chances: np.ndarray
    # The classes that each text gets, and the probability that its best guess is right.
    chosen: np.ndarray
    confidence: np.ndarray
    # Why a text gets none, or "".
    reasons: np.ndarray

    @property
    def labels(self) -> list[list[str]]:
        return [[self.task["classes"][place] for place in np.flatnonzero(row)] for row in self.chosen]


def label_task(train: Split, column: str) -> LabelTask:
    """Return the task of predicting one label `column` of `train`."""
    labels, named = train.labels(column), train.classes if column == train.label_columns[0] else ()
    classes, several = sorted({*chain.from_iterable(labels), *named}), any(len(row) > 1 for row in labels)
    return {"column": column, "classes": classes, "several": several}


def tally_of(task: LabelTask) -> np.ndarray:
    return (
        promise.tally_of_curve(task["curve"])
        if "curve" in task
        else np.reshape(task.get("tally", []), (-1, 4))
    )


def promised_threshold(task: LabelTask, precision: float, confidence: float) -> np.ndarray:
    """Return the row of a task's tally that holds `precision`, or raise InputError with what it can hold."""
    for name, value in (("precision", precision), ("confidence", confidence)):
        if not 0 < value < 1:
            raise InputError(f"{name}: give a share above 0 and below 1, such as 0.95, not {value:g}.")
    if (found := promise.promised(counts := tally_of(task), precision, confidence)) is not None:
        return found
    if "curve" in task:
        raise InputError(
            f"precision: an earlier release saved this model, with too little evidence to promise "
            f"{precision:g}. Train it again."
        )
    if not len(counts):
        raise InputError(
            "precision: no labelled row has tested this model, so it can promise nothing. "
            "`reprlab suggest` lists the rows to label first."
        )
    have, needed = int(counts[-1, promise.ANSWERED]), promise.rows_needed(counts, precision, confidence)
    best = promise.best_promise(counts, confidence)
    more = (
        f"About {float(f'{needed - have:.2g}'):,.0f} more like them would do."
        if needed
        else "Even its surest answers fall short, so it needs cleaner labels, many more, or another run."
    )
    raise InputError(
        f"precision: {have:,} labels of {task['column']} cannot promise {precision:g} with {confidence:.0%} "
        f"confidence. They can promise {best:g}. {more}"
    )


def label_tasks(train: Split, name: str) -> list[LabelTask]:
    """Return the columns of `train` that have labels. Raise InputError, for the model `name`, if none has."""
    tasks = [task for column in train.label_columns if (task := label_task(train, column))["classes"]]
    if not tasks:
        raise InputError(f"{name} needs labelled training rows. Set the corpus's `label` or `classes`.")
    for task in tasks:
        if looks_like_ids(train.labels(task["column"])):
            raise InputError(
                f"{name}: nearly every row has its own {task['column']}, as with ids. Check `label`."
            )
    return tasks


def targets_of(split: Split, task: LabelTask) -> np.ndarray:
    """Return whether each row of `split` has each class of `task`."""
    places = {label: place for place, label in enumerate(task["classes"])}
    target = np.zeros((len(split), len(places)), bool)
    for row, labels in enumerate(split.labels(task["column"])):
        target[row, [places[label] for label in labels if label in places]] = True
    return target


class Predicting(Model):
    """A model with a score for each class. It keeps its columns in `metadata["tasks"]`."""

    supervised = True

    @abstractmethod
    def class_logits(self, items: Any) -> list[np.ndarray]:
        """Return, for each label column, a score for each of `items` and each class."""

    @property
    def label_tasks(self) -> list[LabelTask]:
        return self.metadata["tasks"]

    def calibrate(self, validation: Split, rows: np.ndarray | None = None, items: Any = None) -> None:
        """Fit each column's temperature and its tally of mistakes.

        Args:
            validation: The split to fit them on.
            rows: Those of its rows to use, if not all.
            items: Its `view_split`, if that is at hand.
        """
        scores = self.class_logits(self.view_split(validation) if items is None else items)
        rows = np.arange(len(validation)) if rows is None else rows
        for task, logits in zip(self.label_tasks, scores, strict=True):
            self.calibrate_task(task, validation, rows, logits[rows])

    def calibrate_task(self, task: LabelTask, split: Split, rows: np.ndarray, logits: np.ndarray) -> None:
        """Like `calibrate`, from the `logits` that `rows` of a `split` got from a fit that never saw them."""
        labels, several = split.labels(task["column"]), task["several"]
        used = np.flatnonzero([bool(labels[row]) for row in rows])
        # Copies are right or wrong together, so they are one piece of evidence.
        used = used[np.unique(split.groups[rows[used]], return_index=True)[1]] if len(used) else used
        gold, sizes = targets_of(split, task)[rows[used]], [len(labels[row]) for row in rows[used]]
        task["temperature"] = calibration.fit_temperature(logits[used], gold, several)
        chosen, confidence = calibration.decide(self._chances(task, logits[used]), several)
        is_right, is_routed = (chosen == gold).all(1) & (gold.sum(1) == sizes), ~_is_no_class(task, chosen)
        task["tally"] = promise.tally(confidence[is_routed], is_right[is_routed]).tolist()

    def learn_refusals(
        self, arrays: dict[str, np.ndarray], unseen: list[tuple[np.ndarray, np.ndarray]]
    ) -> None:
        """Set the bar below which a text is unlike anything in training.

        Args:
            arrays: From `fit_familiarity`.
            unseen: For each label column, the familiarity and the logits of ordinary rows that are new to it.
        """
        self.arrays |= {FAMILIAR + name: array for name, array in arrays.items()}
        for task, (nearness, logits) in zip(self.label_tasks, unseen, strict=True):
            chances = self._chances(task, logits)
            is_ordinary = ~_is_no_class(task, calibration.decide(chances, task["several"])[0])
            task["least_familiar"] = familiarity.least_familiar((chances.max(axis=1) * nearness)[is_ordinary])

    def decisions(
        self, inputs: Any, precision: float | None = None, confidence: float = promise.CONFIDENCE
    ) -> list[Decisions]:
        """Decide on each input, for each label column. Every way of predicting goes through this.

        The arguments are those of `predict`.
        """
        tasks, found = self.label_tasks, []
        bars = [
            promised_threshold(task, precision, confidence)[0] if precision is not None else 0
            for task in tasks
        ]
        chances = self.class_probabilities(items := self.view_inputs(inputs))
        texts = self.schema.texts(inputs) if self.schema.kind == "text" else None
        is_known = np.array(
            list(map(self.knows_a_word_of, texts)) if texts is not None else [True] * len(inputs), bool
        )
        arrays = {
            key.removeprefix(FAMILIAR): own for key, own in self.arrays.items() if key.startswith(FAMILIAR)
        }
        nearness = familiarity.familiarity(self.document_vectors(items), arrays) if arrays else 1
        for task, bar in zip(tasks, bars, strict=True):
            own = chances[task["column"]]
            chosen, sureness = calibration.decide(own, task["several"])
            causes = {
                NO_WORD: ~is_known,
                NO_CLASS: _is_no_class(task, chosen),
                UNFAMILIAR: own.max(axis=1) * nearness < task.get("least_familiar", 0),
                UNSURE: sureness < bar,
            }
            reasons = np.select(list(causes.values()), list(causes), "")
            chosen &= (reasons == "")[:, None] & ~_no_class_column(task)
            found.append(Decisions(task, own, chosen, sureness * is_known, reasons))
        return found

    def predict(
        self, texts: Any, precision: float | None = None, confidence: float = promise.CONFIDENCE
    ) -> dict[str, list[list[str]]]:
        """Give each text its labels.

        Args:
            texts: As for `encode`.
            precision: The share of the labels that must be right. Texts that are too unsure for it get none.
            confidence: The chance that this promise holds, on text like the corpus's.

        Returns:
            For each label column, a list of labels for each text. It is empty for a text that is like nothing
            in training, or like the examples of "none of these".
        """
        return {own.task["column"]: own.labels for own in self.decisions(texts, precision, confidence)}

    def class_probabilities(self, items: Any) -> dict[str, np.ndarray]:
        pairs = zip(self.label_tasks, self.class_logits(items), strict=True)
        return {task["column"]: self._chances(task, logits) for task, logits in pairs}

    def predictions(self, items: Any) -> dict[str, list[list[str]]]:
        """Return each item's best guess, with no refusal. That is what the leaderboard scores."""
        chances = self.class_probabilities(items)
        return {
            task["column"]: [
                [task["classes"][place] for place in np.flatnonzero(row)]
                for row in calibration.decide(chances[task["column"]], task["several"])[0]
            ]
            for task in self.label_tasks
        }

    @staticmethod
    def _chances(task: LabelTask, logits: np.ndarray) -> np.ndarray:
        return calibration.probabilities(logits, task.get("temperature", 1.0), task["several"])


def _no_class_column(task: LabelTask) -> np.ndarray:
    return np.array([name.lower() == NO_CLASS for name in task["classes"]])


def _is_no_class(task: LabelTask, chosen: np.ndarray) -> np.ndarray:
    return ~(chosen & ~_no_class_column(task)).any(axis=1)
