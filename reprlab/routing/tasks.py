"""What a router predicts: the label columns of a corpus, and their classes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from reprlab.data.corpus import NO_CLASS, Split
from reprlab.data.splits import looks_like_ids
from reprlab.errors import InputError
from reprlab.routing.levels import Levels, are_paths


@dataclass(frozen=True)
class LabelTask:
    """One label column, its classes, and whether a row may have several of them."""

    column: str
    classes: list[str]
    several: bool

    @classmethod
    def of(cls, train: Split, column: str) -> "LabelTask":
        """Return the task of predicting one label `column` of `train`."""
        labels, named = train.labels(column), train.classes if column == train.label_columns[0] else ()
        return cls(
            column, sorted({*chain.from_iterable(labels), *named}), any(len(row) > 1 for row in labels)
        )

    @cached_property
    def levels(self) -> Levels | None:
        """The tree of its classes, if they are paths."""
        return Levels(self.classes) if not self.several and are_paths(self.classes) else None

    @property
    def labels(self) -> list[str]:
        """All that a row can be given: the classes, and then any shorter paths."""
        return self.levels.nodes if self.levels else self.classes

    @property
    def is_real_class(self) -> np.ndarray:
        """Whether each class is any but "none of these"."""
        return np.array([name.lower() != NO_CLASS for name in self.classes])

    def targets(self, split: Split) -> np.ndarray:
        """Return whether each row of `split` has each class."""
        places = {label: place for place, label in enumerate(self.classes)}
        targets = np.zeros((len(split), len(places)), bool)
        for row, labels in enumerate(split.labels(self.column)):
            targets[row, [places[label] for label in labels if label in places]] = True
        return targets

    def names(self, chosen: np.ndarray) -> list[list[str]]:
        """Return the names of each row's `chosen` classes."""
        return [[self.classes[place] for place in np.flatnonzero(row)] for row in chosen]


def label_tasks(train: Split, name: str) -> list[LabelTask]:
    """Return the columns of `train` that have labels. Raise InputError, for the model `name`, if none has."""
    tasks = [task for column in train.label_columns if (task := LabelTask.of(train, column)).classes]
    if not tasks:
        raise InputError(f"{name} needs labelled training rows. Set the corpus's `label` or `classes`.")
    for task in tasks:
        if looks_like_ids(train.labels(task.column)):
            raise InputError(
                f"{name}: nearly every row has its own {task.column}, as with ids. Check `label`."
            )
    return tasks
