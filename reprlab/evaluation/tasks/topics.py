"""Topics on held-out documents, at an equal number of them, so that generic or repeated words lose."""

from typing import Any

import numpy as np

from reprlab.data.corpus import Split
from reprlab.data.non_answers import shaping_rows
from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import CORRELATION, SHARE, Metric, task
from reprlab.evaluation.topic_words import topic_words
from reprlab.metrics import clustering
from reprlab.models.base import Model
from reprlab.models.capabilities import Topics
from reprlab.topics.readout import Readout, readout_of
from reprlab.topics.scores import TopicEvidence, completion_gains, halves, resampled_quality

MAX_COMPLETED, MAX_COUNTED = 1000, 20_000


def _metric(title: str, definition: str, headline: bool = False, **settings: Any) -> Metric:
    settings.setdefault("limits", SHARE)
    return Metric(
        title, headline=headline, definition=definition, compares_within="scored_topics", **settings
    )


@task(
    needs=Topics,
    order=9,
    on_unseen_text=True,
    topic_quality=_metric(
        "Topic quality",
        "The topics' held-out NPMI, times their share of distinct words and the share of documents covered.",
        headline=True,
        column=7,
        priority=4,
        scores=("topic_words", "topic_scale"),
        formula=resampled_quality,
    ),
    topic_npmi=_metric(
        "Held-out NPMI",
        "How often a topic's words share a held-out document: 0 is by chance.",
        limits=CORRELATION,
    ),
    topic_completion=_metric(
        "Completion",
        "How much the topic of a text's first half says of the words in its second, in nats a word.",
        headline=True,
        column=7,
        priority=3,
        scores=("topic_completion",),
        limits=(-np.inf, np.inf),
    ),
    topic_distinctness=_metric(
        "Distinct words", "The share of distinct words among the scored topics' words."
    ),
    topic_coverage=_metric("Coverage", "The share of held-out documents that hold a word of some topic."),
    topic_nmi=_metric(
        "Topic NMI",
        "How well the held-out documents' topics match their labels, from 0 (not at all) to 1.",
        headline=True,
        column=7,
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
    topics = readout.words(settings.top_words) if readout else topic_words(assessment)[: settings.topic_count]
    assessment.details["scored_topics"] = f"{len(topics)} topics"
    for name, split in assessment.held_out.items():
        evidence = TopicEvidence(topics, split.texts, model.schema, settings.top_words)
        every = np.arange(len(split))
        assessment.metrics[name] |= evidence.scores()
        assessment.keep_scores(name, "topic_words", every, evidence.held)
        scale = evidence.distinctness / evidence.pairs
        assessment.keep_scores(name, "topic_scale", every, np.full(len(split), scale))
        labels = split.labels()
        if readout and len(rows := np.flatnonzero([len(row) == 1 for row in labels])):
            assigned = _topics_of(model, readout, split)[rows]
            classes = np.unique([labels[row][0] for row in rows], return_inverse=True)[1]
            assessment.keep_scores(name, "topic", rows, assigned)
            assessment.keep_scores(name, "topic_class", rows, classes)
            assessment.metrics[name]["topic_nmi"] = float(clustering.nmi(assigned, classes))
    if readout:
        _complete(assessment, readout)


def _complete(assessment: Assessment, readout: Readout) -> None:
    """Record how much the topic of each text's first half says of its second half.

    This score reads no topic's words, so no way of picking them can flatter it.
    """
    model, seed = assessment.model, assessment.protocol.seed
    train = assessment.splits["train"].sample(MAX_COUNTED, seed)
    train_topics = _topics_of(model, readout, train)
    for name, split in assessment.held_out.items():
        texts = split.texts
        rows = np.sort(np.random.default_rng(seed).permutation(shaping_rows(texts))[:MAX_COMPLETED])
        starts, ends = map(list, zip(*(halves(texts[row]) for row in rows), strict=True))
        start_topics = _topics_of(
            model, readout, Split(model.schema.prepare(starts), {"id": starts, "text": starts})
        )
        endings: Any = model.schema.prepare(ends)
        gains = completion_gains(train.documents, train_topics, endings, start_topics, model.schema.width)
        if (is_scored := np.isfinite(gains)).any():
            assessment.keep_mean(name, "topic_completion", gains[is_scored], rows[is_scored])


def _topics_of(model: Model, readout: Readout, split: Split) -> np.ndarray:
    return readout.strengths(model, model.view_split(split)).argmax(axis=1)


def _at_most(model: Model, count: int | None) -> Readout | None:
    readout = readout_of(model)
    return readout and readout.at(count and min(count, readout.most_topics))
