"""Topics on held-out documents, at an equal number of them, so that generic or repeated words lose."""

from typing import Any

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import Metric, task
from reprlab.metrics import clustering
from reprlab.models.base import Model
from reprlab.models.capabilities import Topics
from reprlab.topics.readout import Readout
from reprlab.topics.scores import score_topics


def _metric(title: str, definition: str, headline: bool = False, **more: Any) -> Metric:
    return Metric(title, headline=headline, definition=definition, compares_within="scored_topics", **more)


@task(
    needs=Topics,
    order=9,
    topic_quality=_metric(
        "Topic quality",
        "The topics' held-out NPMI, times their share of distinct words and the share of documents covered.",
        headline=True,
        column=7,
        priority=3,
    ),
    topic_npmi=_metric(
        "Held-out NPMI", "How often a topic's words share a held-out document: 0 is by chance."
    ),
    topic_distinctness=_metric(
        "Distinct words", "The share of distinct words among the scored topics' words."
    ),
    topic_coverage=_metric("Coverage", "The share of held-out documents that hold a word of some topic."),
    topic_nmi=_metric(
        "Topic NMI",
        "How well the held-out documents' topics match their labels, from 0 (not at all) to 1.",
        scores=("topic", "topic_class"),
        formula=clustering.nmi,
    ),
)
def measure(assessment: Assessment) -> None:
    """Score `topic_count` of the model's topics, or all if it has no more."""
    model, settings = assessment.model, assessment.protocol
    if model.schema.kind != "text":
        return
    readout = _at_most(model, settings.topic_count)
    topics = (
        readout.words(settings.top_words)
        if readout
        else model.topics(settings.top_words)[: settings.topic_count]
    )
    assessment.details["scored_topics"] = f"{len(topics)} topics"
    for name, split in assessment.held_out.items():
        assessment.metrics[name] |= score_topics(topics, split.texts, model.schema, settings.top_words)
        labels = split.labels()
        if readout and len(rows := np.flatnonzero([len(row) == 1 for row in labels])):
            found = readout.strengths(model.topic_vectors(model.view_split(split))).argmax(axis=1)[rows]
            classes = np.unique([labels[row][0] for row in rows], return_inverse=True)[1]
            assessment.keep_scores(name, "topic", rows, found)
            assessment.keep_scores(name, "topic_class", rows, classes)
            assessment.metrics[name]["topic_nmi"] = float(clustering.nmi(found, classes))


def _at_most(model: Model, count: int | None) -> Readout | None:
    return model.readout and model.readable(count and min(count, model.most_topics))
