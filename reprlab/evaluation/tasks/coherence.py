"""Coherence and diversity, beside what random words score."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import Metric, task
from reprlab.metrics import coherence
from reprlab.models.capabilities import Topics

RANDOM_TOPICS = 100


@task(
    needs=Topics,
    order=5,
    npmi=Metric(
        "NPMI",
        definition="How often a topic's top words occur together: 0 is by chance, and 1 is always.",
        column=9,
        priority=5,
    ),
    c_v=Metric("C_v", headline=False, definition="A coherence score on which even random words do well."),
    topic_diversity=Metric(
        "Topic diversity",
        headline=False,
        definition="The share of distinct words among all topics' top words.",
    ),
)
def measure(assessment: Assessment) -> None:
    """The reference text is the training split, so validation and test show the same values."""
    model, protocol = assessment.model, assessment.protocol
    if model.schema.kind != "text":
        return
    words, reference = model.topics(protocol.top_words), assessment.splits["train"].documents
    # An imported topic may have words that the vocabulary lacks.
    ids = dict(model.schema.word_ids)
    topics = np.array([[ids.setdefault(word, len(ids)) for word in topic] for topic in words])
    if topics.shape[1] < 2:
        assessment.skipped["coherence"] = "the vocabulary has one word"
        return
    random = coherence.random_topics(RANDOM_TOPICS, topics.shape[1], model.schema.width, protocol.seed)
    both = np.concatenate([topics, random])
    npmi, c_v = coherence.npmi(both, reference), coherence.c_v(both, reference)
    ours = len(topics)
    values = {
        "npmi": npmi[:ours].mean(),
        "npmi_random": npmi[ours:].mean(),
        "c_v": c_v[:ours].mean(),
        "c_v_random": c_v[ours:].mean(),
        "topic_diversity": coherence.diversity(topics),
        "topic_word_coverage": (reference.word_counts(len(ids))[topics] > 0).mean(),
    }
    for metrics in assessment.metrics.values():
        metrics.update({name: float(value) for name, value in values.items()})
    assessment.details["topics"] = [{"words": w, "npmi": float(s)} for w, s in zip(words, npmi, strict=False)]
