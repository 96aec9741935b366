"""A challenger against a champion, on rows that neither has learned from. docs/week-two.md has the rules."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from reprlab.data.copies import digest, wording
from reprlab.data.corpus import CHECKED, GROUP, REFUSED, Corpus, Split
from reprlab.errors import InputError
from reprlab.evaluation import assess
from reprlab.evaluation.catalogue import TASKS, find_metric
from reprlab.evaluation.failure import retrieval_failure
from reprlab.evaluation.resampling import on_shared_rows
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.metrics.uncertainty import Scores, interval
from reprlab.models.base import Model
from reprlab.routing.probe import RoutingModel, require_router
from reprlab.routing.tasks import LabelTask

FORMAT_VERSION = 1
ROUTING_METRIC = "f1_macro"
# On fewer groups of rows, a bootstrap's interval is not to be trusted.
FEWEST_GROUPS = 30
# The chance that a night promotes a model which is no better. It is low because nights come often.
RISK = 0.01
# Rows count as equally hard for the champion if its confidence falls into the same of this many bands.
BANDS = 20


@dataclass(frozen=True)
class Entrant:
    """A model, and the rows that it has learned from. A row is known by a hash of its text."""

    model: Model
    # For each of those rows, a hash of its labels.
    learned: dict[str, str]
    # Of a router: the labels and the confidence that a fit without the row gave it.
    guesses: dict[str, tuple[list[str], float]]

    @classmethod
    def of(cls, model: Model, corpus: Corpus) -> "Entrant":
        """Return the entrant for a `model` that was trained on `corpus`."""
        rows = corpus.train
        if not isinstance(model, RoutingModel) or not (tested := model.router.out_of_fold):
            return cls(model, dict(zip(_keys(rows), map(_hashed, rows.labels()), strict=True)), {})
        rows = rows.followed_by(corpus.validation).followed_by(corpus.spare_labels)
        keys, classes = _keys(rows), model.router.tasks[0].classes
        learned = {key: _hashed(labels) for key, labels in zip(keys, rows.labels(), strict=True) if labels}
        guesses = {
            keys[row]: ([classes[place] for place in places], round(float(confidence), 3))
            for row, places, confidence in zip(
                tested.rows, tested.chosen.tolil().rows, tested.confidence, strict=True
            )
        }
        return cls(model, learned, guesses)

    @property
    def tasks(self) -> list[LabelTask]:
        """The label columns of its router."""
        return require_router(self.model).router.tasks

    def relabelled_classes(self, corpus: Corpus) -> set[str]:
        """Return the classes that it learned from a row which `corpus` now labels otherwise."""
        classes = {_hashed([name]): name for name in self.tasks[0].classes}
        rows = (
            pair
            for split in corpus.splits.values()
            for pair in zip(_keys(split), split.labels(), strict=True)
        )
        changed = (self.learned.get(key) for key, labels in rows if self.learned.get(key) != _hashed(labels))
        return {classes[labels] for labels in changed if labels in classes}

    def record(self) -> dict[str, Any]:
        """Return the JSON that makes this entrant again, given its model."""
        return {"format_version": FORMAT_VERSION, "learned": self.learned, "guesses": self.guesses}

    def knows(self, rows: Split) -> np.ndarray:
        """Return whether it has learned from each of `rows`, or from a copy that is among them."""
        return np.isin(rows.groups, rows.groups[[key in self.learned for key in _keys(rows)]])

    def answers(self, rows: Split, wanted: np.ndarray) -> list[Any]:
        """Return a guess that owes nothing to its label for each `wanted` one of `rows`, or else None.

        Knowing a class that `rows` lack costs it nothing. It chooses among the others, and a row for which it
        has only a stored guess of such a class is left out.
        """
        present = set(chain.from_iterable(rows.labels()))
        stored = (
            self.guesses.get(key) if is_wanted else None
            for key, is_wanted in zip(_keys(rows), wanted, strict=True)
        )
        found = [guess if guess and present.issuperset(guess[0]) else None for guess in stored]
        if len(new := np.flatnonzero(wanted & ~self.knows(rows))):
            model, split, task = require_router(self.model), rows.take(new), self.tasks[0]
            if model.schema.kind == "text":
                split = replace(split, items=model.schema.prepare(split.texts))
            probabilities = model.router.probabilities(model.encode_split(split))[task.column]
            chosen, confidence = model.router.columns[0].guess(
                probabilities * np.isin(task.classes, list(present))
            )
            for row, labels, row_confidence in zip(new, task.names(chosen), confidence, strict=True):
                found[row] = labels, float(row_confidence)
        return found


@dataclass(frozen=True)
class Verdict:
    """The two scores on the same rows, and the challenger's lead with its 95% interval."""

    challenger: float
    champion: float
    rows: int
    lead: float
    low: float
    high: float
    # Whether the lead is beyond noise and beyond the margin.
    wins: bool


def compare_routers(challenger: Entrant, champion: Entrant, corpus: Corpus) -> list[Scores]:
    """Score two routers on today's training and validation rows, each row by a fit that lacks it."""
    rows = corpus.train.followed_by(corpus.validation)
    labels, classes = rows.labels(), set(champion.tasks[0].classes)
    # A row that was corrected since the champion was picked for its mistake, which any rival would seem to
    # mend. That does not hold of a class that the champion lacks, where it gets every row wrong.
    is_fair = np.array(
        [
            bool(names)
            and (
                mark in ("", CHECKED)
                or champion.learned.get(key) == _hashed(names)
                or classes.isdisjoint(names)
            )
            for key, names, mark in zip(_keys(rows), labels, rows.corrected, strict=True)
        ]
    )
    is_refused = ~is_fair & (np.array(rows.corrected) == REFUSED) & ~champion.knows(rows)
    challenger_answers = challenger.answers(rows, is_fair | is_refused)
    champion_answers = champion.answers(rows, np.array([answer is not None for answer in challenger_answers]))
    confidence = np.array([answer[1] if answer else np.nan for answer in champion_answers])
    is_used = _with_refused_rows(is_fair, is_refused, confidence)
    gold = [names if used else None for names, used in zip(labels, is_used, strict=True)]
    tables = (
        [{"labels": gold, "predicted": [answer and answer[0] for answer in answers], GROUP: rows.groups}]
        for answers in (challenger_answers, champion_answers)
    )
    return _enough(on_shared_rows(ROUTING_METRIC, *tables))


def _with_refused_rows(is_fair: np.ndarray, is_refused: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Return which rows to test on. Each refused one takes the place of a fair one that is just as hard.

    Corrections help most on text that is unlike the champion's old rows, so those alone hide the gain.
    On refused rows alone, any rival would win.
    """
    bands, rng = np.minimum(confidence * BANDS, BANDS - 1) // 1, np.random.default_rng(0)
    is_used = is_fair & ~np.isnan(confidence)
    for band in range(BANDS):
        old, new = (rng.permutation(np.flatnonzero(kind & (bands == band))) for kind in (is_fair, is_refused))
        is_used[old[: len(new)]], is_used[new[: len(old)]] = False, True
    return is_used


def compare_on_validation(
    challenger: Entrant, champion: Entrant, corpus: Corpus, metric: str, protocol: EvaluationSettings
) -> list[Scores]:
    """Score two models by a `metric` on those of today's validation rows that the champion has not seen."""
    declared = find_metric(metric)
    fresh = replace(
        corpus, validation=corpus.validation.take(np.flatnonzero(~champion.knows(corpus.validation)))
    )
    if not len(fresh.validation):
        _enough(None)
    if declared.measure == "likelihood" and set(champion.model.vocabulary) != set(corpus.vocabulary):
        raise InputError(f"It has another vocabulary, so its {metric} does not compare.")
    needed = (declared.measure, *TASKS[declared.measure].after)
    settings = protocol.model_copy(update={"skip": [name for name in TASKS if name not in needed]})
    found = [
        assess(entrant.model, fresh.read_by(entrant.model.schema), settings, ("validation",))
        for entrant in (challenger, champion)
    ]
    kinds = {result.details.get(declared.compares_within or "") for result in found}
    if len(kinds) > 1 or not all(metric in result.metrics["validation"] for result in found):
        raise InputError(f"It has no {metric} of the same kind.")
    if not declared.scores:
        raise InputError(f"{metric} is not measured on single documents, so no test can tell it from noise.")
    scores = _enough(on_shared_rows(metric, *([result.per_example["validation"]] for result in found)))
    # As in the leaderboard, what flatters a model on these rows is taken off.
    optimism = (
        entrant.model.metadata.get("selection", {}).get("optimism", {}) for entrant in (challenger, champion)
    )
    return [
        replace(score, values=score.values - declared.sign * by_task.get(declared.measure, 0.0))
        for score, by_task in zip(scores, optimism, strict=True)
    ]


def failure_of(model: Model, corpus: Corpus, protocol: EvaluationSettings, best: float) -> str:
    """Return why a `model` fails on today's `corpus`, where the `best` run has that `ir_precision`, or ""."""
    settings = protocol.model_copy(update={"skip": [name for name in TASKS if name != "retrieval"]})
    found = assess(model, corpus.read_by(model.schema), settings, ("validation",))
    return retrieval_failure(found.metrics["validation"].get("ir_precision"), found.curve, best)


def judge(scores: list[Scores], metric: str, margin: float = 0.0, contenders: int = 1) -> Verdict:
    """Test the challenger's `scores` against the champion's.

    The best of several `contenders` is likelier to lead by luck, so the risk is shared out among them.
    """
    gap, sign = interval(*scores), find_metric(metric).sign
    assert gap
    low, high = sorted((sign * gap.low, sign * gap.high))
    wins = sign * gap.value > margin and gap.p / 2 * contenders < RISK
    challenger, champion = (float(score.values.mean()) for score in scores)
    return Verdict(challenger, champion, scores[0].documents, sign * gap.value, low, high, wins)


def _enough(scores: list[Scores] | None) -> list[Scores]:
    """Return the `scores` if they rest on enough rows for a test, and raise InputError if not."""
    if not scores or scores[0].documents < FEWEST_GROUPS:
        count = scores[0].documents if scores else 0
        raise InputError(f"Only {count} rows can test them both, and a test needs {FEWEST_GROUPS}.")
    return scores


def _keys(rows: Split) -> list[str]:
    """Return a hash of each row's text, or where queries are held out, of its query."""
    if isinstance(rows.items, np.ndarray):
        return [f"{digest(row.tobytes()):016x}" for row in rows.items]
    asked = rows.extra("query") if "query" in rows.extras and not rows.label_columns else [""] * len(rows)
    return [f"{digest(wording(query or text)):016x}" for query, text in zip(asked, rows.texts, strict=True)]


def _hashed(labels: list[str]) -> str:
    return f"{digest(repr(sorted(labels))):016x}"[:6]
