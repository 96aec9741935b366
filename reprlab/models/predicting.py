"""What the models that predict labels share: label columns, calibration, and probabilities."""

from abc import abstractmethod
from itertools import chain
from typing import Any, NotRequired, TypedDict

import numpy as np

from reprlab.data.corpus import Split
from reprlab.data.splits import looks_like_ids
from reprlab.errors import InputError
from reprlab.metrics import calibration
from reprlab.models.base import Model


class LabelTask(TypedDict):
    """One label column that a model predicts."""

    column: str
    classes: list[str]
    several: bool
    temperature: NotRequired[float]
    # From `calibration.precision_curve`, on validation, with only the points that a threshold can land on.
    curve: NotRequired[list[list[float]]]


def label_task(train: Split, column: str) -> LabelTask:
    """Return the task of predicting one label `column` of `train`."""
    labels = train.labels(column)
    classes, several = sorted(set(chain.from_iterable(labels))), any(len(row) > 1 for row in labels)
    return {"column": column, "classes": classes, "several": several}


def label_tasks(train: Split, name: str) -> list[LabelTask]:
    """Return the columns of `train` that have labels. Raise InputError, for the model `name`, if none has."""
    tasks = [task for column in train.label_columns if (task := label_task(train, column))["classes"]]
    if not tasks:
        raise InputError(f"{name} needs labelled training rows. Set the corpus's `label`.")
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
        """Fit each column's temperature and its curve of precision.

        Args:
            validation: The split to fit them on.
            rows: Those of its rows to use, if not all.
            items: Its `view_split`, if that is at hand.
        """
        scores = self.class_logits(self.view_split(validation) if items is None else items)
        for task, logits in zip(self.label_tasks, scores, strict=True):
            sizes = np.array([len(labels) for labels in validation.labels(task["column"])], int)
            used = np.intersect1d(np.flatnonzero(sizes), np.arange(len(sizes)) if rows is None else rows)
            gold, several = targets_of(validation, task)[used], task["several"]
            task["temperature"] = calibration.fit_temperature(logits[used], gold, several)
            chosen, confidence = calibration.decide(self._chances(task, logits[used]), several)
            curve = calibration.precision_curve(
                confidence, (chosen == gold).all(1) & (gold.sum(1) == sizes[used])
            )
            later = np.append(np.maximum.accumulate(curve[::-1, 2])[::-1][1:], -1)
            task["curve"] = curve[curve[:, 2] > later[: len(curve)]].tolist()

    def class_probabilities(self, items: Any) -> dict[str, np.ndarray]:
        pairs = zip(self.label_tasks, self.class_logits(items), strict=True)
        return {task["column"]: self._chances(task, logits) for task, logits in pairs}

    def predictions(self, items: Any) -> dict[str, list[list[str]]]:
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
