"""What the page shows of each run beyond its metrics, as JSON for its script."""

from base64 import b64encode
from collections import Counter
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from pipeline.records import Record
from reprlab.data.corpus import Corpus
from reprlab.evaluation.assessment import sampled_splits
from reprlab.evaluation.queries import QuerySet, judged_queries, made_queries, shown_places
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.files import read_json
from reprlab.metrics.uncertainty import wilson
from reprlab.topics.group import quotations
from stages.workspace import HERE

SHOWN_CHARACTERS = 300
CONFUSED_CLASSES = 30
# The test documents whose text and predictions are in the page.
TESTED_DOCUMENTS = 1500
# Numbers are packed in 16 bits.
MAX_PACKED = 65_535


class Details:
    """Collects what the page shows of the runs of one leaderboard, on a `corpus` and under a `protocol`.

    The runs share the tables that they index.
    """

    def __init__(self, corpus: Corpus, protocol: dict[str, Any]) -> None:
        self.corpus, self.protocol = corpus, protocol
        # A row's id, labels and the start of its text.
        self.documents: dict[int, list[str]] = {}
        # Each class, and each set of labels that is true or predicted, with its number.
        self.classes: dict[str, int] = {}
        self.answers: dict[str, int] = {}
        self.vocabularies: dict[str, list[str]] = {}
        # The start of each text that is a hit, by its place.
        self.hit_texts: dict[int, str] = {}
        self._columns: dict[str, list[list[Any]]] = {}

    def of(self, record: Record) -> dict[str, Any]:
        """Return the curves, topics, classes and pictures of the run in `record`."""
        pictures, summary = record.pictures(), record.summary
        curve = (point for point in summary["retrieval_curve"] if point["split"] == "test")
        details: dict[str, Any] = {
            "retrieval": [[point["fraction"], round(point["precision"], 4)] for point in curve],
            "coverage": summary.get("coverage_curve", []),
            "learning": read_json(record.job.model / "history.json"),
            "topics": [dict(topic) for topic in summary.get("topics", [])],
            "warnings": summary.get("warnings", []),
            "hits": [
                self._hits(number, places) for number, places in enumerate(summary.get("search_hits", []))
            ],
            **self._predictions(record.examples("test")),
        }
        for topic in (topic for topic in details["topics"] if "typical" in topic):
            topic["examples"] = quotations(topic.pop("typical"), *self._training)
        if "typical" in pictures:
            for topic, rows in zip(details["topics"], pictures["typical"].tolist(), strict=False):
                topic["documents"] = self._shown(summary["pictured_split"], rows)
        if "neighbours" in pictures and pictures["neighbours"].max(initial=0) <= MAX_PACKED:
            if (name := record.plan["corpus"]) not in self.vocabularies:
                self.vocabularies[name] = Corpus.load(HERE.corpora / name).vocabulary
            details["neighbours"] = {
                "width": pictures["neighbours"].shape[1],
                "ids": _packed(pictures["neighbours"]),
            }
        if "map" in pictures:
            x, y = pictures["map"].astype(float).round(3).T.tolist()
            rows = self._shown(summary["pictured_split"], pictures["map_rows"].tolist())
            details["map"] = {"x": x, "y": y, "documents": rows}
        return details

    def shared(self) -> dict[str, Any]:
        """Return the tables that the runs' details index. Call this after `of`."""
        described = (self._described("test", row) for row in (self._tested if self.answers else []))
        tested = [[id_, self._answer([labels]), text] for id_, labels, text in described]
        names = {"classes": list(self.classes), "answers": list(self.answers)}
        queries = [
            [
                _start(self._trial.queries[place]),
                _start(self._trial.texts[max(grades, key=grades.__getitem__)]),
            ]
            for place in (shown_places(len(self._trial.queries)) if self.hit_texts else [])
            for grades in [self._trial.grades[place]]
        ]
        are_made = "query" not in self.corpus.train.extras
        searched = {"queries": queries, "areQueriesMade": are_made, "found": self.hit_texts}
        return {
            "documents": self.documents,
            "tested": tested,
            "vocabularies": self.vocabularies,
            **names,
            **searched,
        }

    def _hits(self, number: int, places: list[int]) -> list[list[int]]:
        """Return each hit of the shown query with this `number`, and whether it is an answer."""
        grades = self._trial.grades[shown_places(len(self._trial.queries))[number]]
        self.hit_texts |= {place: _start(self._trial.texts[place]) for place in places}
        return [[place, place in grades] for place in places]

    @cached_property
    def _trial(self) -> QuerySet:
        splits = sampled_splits(self.corpus, EvaluationSettings(**self.protocol), ("validation", "test"))
        if "query" in self.corpus.train.extras:
            return judged_queries(splits, "test")
        return next(made_queries(splits, "test", self.protocol["seed"]))

    def _predictions(self, examples: dict[str, list[Any]]) -> dict[str, Any]:
        """Return each class's precision, recall and F1, the commonest mistakes, and the predictions."""
        pairs = [
            pair
            for pair in zip(examples.get("labels", []), examples.get("predicted", []), strict=True)
            if pair[0]
        ]
        sizes, guesses = (Counter(chain.from_iterable(pair[side] for pair in pairs)) for side in (0, 1))
        hits = Counter(label for gold, guess in pairs for label in gold if label in guess)
        untested = sorted(self._training_classes - set(sizes)) if pairs else []
        classes = [
            [
                self.classes.setdefault(name, len(self.classes)),
                size,
                *_class_scores(hits[name], size, guesses[name]),
            ]
            for name, size in [*sizes.most_common(), *((name, 0) for name in untested)]
        ]
        answered = ((self._answer(gold), self._answer(guess)) for gold, guess in pairs)
        mistakes = Counter(pair for pair in answered if pair[0] != pair[1]).most_common(CONFUSED_CLASSES)
        predicted = (
            [min(self._answer(examples["predicted"][row]), MAX_PACKED) for row in self._tested]
            if pairs
            else []
        )
        return {
            "classes": classes,
            "confused": [[*pair, n] for pair, n in mistakes],
            "predicted": _packed(predicted),
        }

    def _answer(self, labels: list[str]) -> int:
        """Return the number of a set of `labels`, and give it one if it is new."""
        return self.answers.setdefault(", ".join(sorted(labels)), len(self.answers))

    @cached_property
    def _training_classes(self) -> set[str]:
        return set(chain.from_iterable(self.corpus.train.labels()))

    @cached_property
    def _training(self) -> tuple[list[str], list[str]]:
        return self.corpus.train.ids, self.corpus.train.texts

    @cached_property
    def _tested(self) -> list[int]:
        labelled = np.flatnonzero(list(map(bool, self._table("test")[1])))
        return np.random.default_rng(0).permutation(labelled)[:TESTED_DOCUMENTS].tolist()

    def _table(self, name: str) -> list[list[Any]]:
        if name not in self._columns:
            split = self.corpus.splits[name].sample(self.protocol["max_held_out"], self.protocol["seed"])
            texts = split.texts if self.corpus.schema.kind == "text" else [""] * len(split)
            self._columns[name] = [split.ids, split.labels(), texts]
        return self._columns[name]

    def _described(self, split: str, row: int) -> list[str]:
        id_, labels, text = (column[row] for column in self._table(split))
        return [id_, ", ".join(sorted(labels)), _start(text)]

    def _shown(self, split: str, rows: list[int]) -> list[int]:
        """Add these `rows` of a `split` to the shared documents, and return them."""
        self.documents |= {row: self._described(split, row) for row in rows}
        return rows


def _class_scores(hits: int, size: int, guesses: int) -> list[float]:
    """Return a class's precision, recall and F1, and the 95% interval of its F1; or nothing, without rows.

    F1 is 2J / (1 + J), where J is the share of hits among the rows that have or get the class. So Wilson's
    interval of J gives it one.
    """
    if not size:
        return []
    rows = size + guesses - hits
    f1 = (2 * share / (1 + share) for share in (hits / rows, *wilson(hits / rows, rows)))
    return [round(max(score, 0.0), 4) for score in (hits / max(1, guesses), hits / size, *f1)]


def _start(text: str) -> str:
    return text[:SHOWN_CHARACTERS] + "…" * (len(text) > SHOWN_CHARACTERS)


def _packed(numbers: Any) -> str:
    """Return `numbers` as 16-bit integers in base64."""
    return b64encode(np.asarray(numbers, "<u2").tobytes()).decode()
