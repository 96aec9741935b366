"""The model `probe`: any run's vectors with the classifier on top. Evaluation and `predict` use this one."""

from collections.abc import Mapping
from functools import reduce
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse import csr_array, issparse, vstack

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.folds import choosing_folds, fold_numbers
from reprlab.metrics.calibration import decide
from reprlab.metrics.familiarity import MOST_ROWS, fit_familiarity
from reprlab.metrics.products import stacked
from reprlab.models.base import Context
from reprlab.models.capabilities import Portable
from reprlab.models.derived.base import OnParent, under
from reprlab.models.predicting import LabelTask, Predicting, label_tasks
from reprlab.models.registry import register
from reprlab.nn.portable import Graph
from reprlab.options import Options
from reprlab.routing.classifier import Classifier
from reprlab.routing.lessons import Lessons

# No further fold is fitted once this many rows have tested a router, since more hardly move its promise.
ENOUGH_TESTED = 5000
# With fewer tested rows, what is ordinary is judged on all rows instead.
FEWEST_TESTED = 100
SPARSE_PARTS = ("data", "indices", "indptr")


class ProbeOptions(Options):
    # The values of scikit-learn's C to choose from on validation.
    strengths: Annotated[list[PositiveFloat], Field(min_length=1)] = [1.0, 10.0, 100.0, 1000.0]


@register("probe")
class ProbeModel(OnParent, Predicting):
    """Logistic regression on its parent's frozen vectors, with calibrated confidences.

    `learn` fits it to the training split, which is what the leaderboard scores. `learn_every_label` then
    makes the router that people use.
    """

    options: ProbeOptions
    learns_every_label = True

    def fit(self, data: TrainingData, context: Context) -> None:
        self.adopt(context)
        vectors = [self.view_split(split) for split in (data.train, data.validation)]
        self.learn(label_tasks(data.train, self.name), data.train, data.validation, vectors)
        self.learn_every_label(data.train, [data.validation, *filter(None, [context.spare_labels])])

    def learn(
        self, tasks: list[LabelTask], train: Split, validation: Split, vectors: list[Any]
    ) -> dict[str, list[list[str]]]:
        """Fit a classifier for each of `tasks`, on the `vectors` of the two splits.

        Returns:
            For each column whose validation rows were too few to choose on, the labels that were predicted
            for the rows of its `choosing_folds`, one fold after another.
        """
        self.metadata |= {"tasks": tasks, "strengths": [], "converged": []}
        both, out_of_fold = train.followed_by(validation), {}
        for place, task in enumerate(tasks):
            lessons, strengths = (
                Lessons(self.parent, task, both, stacked(vectors), len(train)),
                self.options.strengths,
            )
            if not self.memorises and (folds := choosing_folds(train, validation, task["column"])):
                fitted, strength = lessons.fit_folds(folds, strengths)
                guesses = vstack(
                    [own(lessons.vectors[asked]) for own, (_, asked) in zip(fitted, folds, strict=True)]
                )
                out_of_fold[task["column"]] = [
                    [lessons.classes[c] for c in row] for row in guesses.tolil().rows
                ]
                strengths = [strength]
            taught, held_out = np.split(lessons.labelled, [np.searchsorted(lessons.labelled, len(train))])
            self._keep(place, *lessons.fit(taught, strengths, held_out))
        self.calibrate(validation, items=vectors[1])
        return out_of_fold

    def learn_every_label(self, train: Split, held_out: list[Split]) -> None:
        """Fit it again, at the strengths that it has, to `train` and the `held_out` splits together.

        Each labelled row also tests a fit that lacks it, for the temperature, the promise and refusals.
        """
        splits = [split for split in (train, *held_out) if len(split)]
        rows, vectors = reduce(Split.followed_by, splits), stacked(list(map(self.view_split, splits)))
        strengths = {
            task["column"]: own
            for task, own in zip(self.label_tasks, self.metadata["strengths"], strict=True)
        }
        self.arrays, groups, unseen = {}, rows.groups, []
        self.metadata |= {
            "tasks": label_tasks(rows, self.name),
            "strengths": [],
            "converged": [],
            "every_label": True,
        }
        known = np.sort(
            np.random.default_rng(0).permutation(np.unique(groups, return_index=True)[1])[:MOST_ROWS]
        )
        clusters, nearness = fit_familiarity(vectors[known])
        for place, task in enumerate(self.label_tasks):
            lessons = Lessons(self.parent, task, rows, vectors, len(rows))
            own = [strengths[task["column"]]] if task["column"] in strengths else self.options.strengths
            self._keep(place, *lessons.fit(lessons.labelled, own))
            # A parent that knows its training rows by heart would flatter them.
            tested, logits = _out_of_fold(
                lessons, rows, len(train) * self.memorises, self.metadata["strengths"][-1]
            )
            self.calibrate_task(task, rows, tested, logits)
            if not place:
                chosen, sureness = decide(self._chances(task, logits), task["several"])
                guessed = csr_array(chosen)
                self.arrays |= {
                    "tested.rows": tested,
                    "tested.sureness": sureness,
                    "tested.classes": guessed.indices,
                    "tested.starts": guessed.indptr,
                }
            task["labelled_rows"] = len(lessons.labelled)
            if len(tested) < FEWEST_TESTED:
                tested, logits = known, self._classifier(place).logits(vectors[known])
            is_known = np.isin(tested, known)
            unseen.append((nearness[np.searchsorted(known, tested[is_known])], logits[is_known]))
        self.learn_refusals(clusters, unseen)

    def tested_guesses(self) -> dict[int, tuple[list[str], float]]:
        """Return each row's labels and confidence from a fit without it, by its number in all splits."""
        classes, found = np.array(self.label_tasks[0]["classes"], object), under("tested", self.arrays)
        if not found:
            return {}
        guesses = np.split(classes[found["classes"]], found["starts"][1:-1])
        return {
            int(row): (own.tolist(), round(float(sureness), 3))
            for row, own, sureness in zip(found["rows"], guesses, found["sureness"], strict=False)
        }

    def _keep(self, place: int, classifier: Classifier, strength: float) -> None:
        known = slice(len(self.label_tasks[place]["classes"]))
        weight = classifier.weight[:, known]
        if issparse(weight):
            self.arrays |= {f"weight{place}.{part}": getattr(weight, part) for part in SPARSE_PARTS}
        else:
            self.arrays[f"weight{place}"] = np.ascontiguousarray(weight)
        # A class that every row has gets an infinite bias, which no file should hold.
        self.arrays[f"bias{place}"] = classifier.bias[known].clip(-1e4, 1e4)
        self.metadata["strengths"].append(strength)
        self.metadata["converged"].append(bool(classifier.converged))

    def _classifier(self, place: int) -> Classifier:
        several = self.label_tasks[place]["several"]
        return Classifier(_weight(self.arrays, place), self.arrays[f"bias{place}"], several)

    @property
    def classifiers(self) -> list[Classifier]:
        """The classifier of each label column."""
        return list(map(self._classifier, range(len(self.label_tasks))))

    @property
    def memorises(self) -> bool:
        return self.parent.memorises  # its vectors are its parent's

    def class_logits(self, items: Any) -> list[np.ndarray]:
        return [classifier.logits(items) for classifier in self.classifiers]

    def document_vectors(self, items: Any) -> Any:
        return items

    def add_to_graph(self, graph: Graph) -> str:
        vectors = self.parent.require(Portable).add_to_graph(graph)
        for task, own in zip(self.label_tasks, self.classifiers, strict=True):
            weight = own.weight if isinstance(own.weight, np.ndarray) else own.weight.toarray()
            logits = graph.linear(vectors, weight / task["temperature"], own.bias / task["temperature"])
            chances = graph.apply("Sigmoid" if task["several"] else "Softmax", logits)
            graph.predictions[task["column"]] = (chances, task["classes"], task["several"])
        return vectors


def _out_of_fold(lessons: Lessons, rows: Split, first: int, strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Return labelled rows from the `first` on, and their logits from fits without them or their copies."""
    labels, groups = rows.labels(lessons.task["column"]), rows.groups
    usable = lessons.labelled[~np.isin(groups[lessons.labelled], groups[:first])]
    folds = fold_numbers(groups[usable], [labels[row] for row in usable])
    tested, logits = [usable[:0]], [np.zeros((0, len(lessons.classes)), np.float32)]
    for fold in np.unique(folds):
        seen = np.setdiff1d(lessons.labelled, asked := usable[folds == fold])
        if len(seen) and sum(map(len, tested)) < ENOUGH_TESTED:
            tested.append(asked)
            logits.append(lessons.fit(seen, [strength])[0].logits(lessons.vectors[asked]).clip(-30, 1e4))
    return np.concatenate(tested), np.concatenate(logits)


def _weight(arrays: Mapping[str, np.ndarray], place: int) -> np.ndarray | csr_array:
    if f"weight{place}" in arrays:
        return arrays[f"weight{place}"]
    data, indices, starts = (arrays[f"weight{place}.{part}"] for part in SPARSE_PARTS)
    return csr_array((data, indices, starts), (len(starts) - 1, len(arrays[f"bias{place}"])))
