"""Coherence and diversity, beside what random words score."""

import numpy as np

from reprlab.data.packed import Packed
from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import CORRELATION, SHARE, Metric, task
from reprlab.evaluation.topic_words import topic_words
from reprlab.metrics import coherence
from reprlab.models.capabilities import Topics
from reprlab.topics.readout import readout_of

RANDOM_TOPICS = 100


@task(
    needs=Topics,
    order=5,
    npmi=Metric(
        "NPMI",
        definition="How often a topic's words occur near each other in the training text: 0 is by chance.",
        headline=False,
        priority=7,
        limits=CORRELATION,
    ),
    c_v=Metric(
        "C_v",
        headline=False,
        definition="A coherence score on which even random words do well.",
        limits=CORRELATION,
    ),
    topic_diversity=Metric(
        "Topic diversity",
        headline=False,
        definition="The share of distinct words among all topics' top words.",
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record the coherence and diversity of the topics, and the coherence of random ones.

    The reference text is the training split, so validation and test show the same values.
    """
    model, protocol = assessment.model, assessment.protocol
    if model.schema.kind != "text":
        return
    words, reference = topic_words(assessment), assessment.splits["train"].documents
    # A topic may have words that the vocabulary lacks, and fewer words than another.
    ids = {word: place for place, word in enumerate(model.vocabulary)}
    listed = [
        [ids.setdefault(word if word in ids else word.casefold(), len(ids)) for word in t] for t in words
    ]
    if (length := max(map(len, listed))) < 2:
        assessment.skipped["coherence"] = "the topics have one word"
        return
    padding = len(ids)  # a word that never occurs, which the scores pass over
    topics = np.array([topic + [padding] * (length - len(topic)) for topic in listed])
    random = coherence.random_topics(
        RANDOM_TOPICS, min(length, model.schema.width), model.schema.width, protocol.seed
    )
    both = np.concatenate(
        [topics, np.pad(random, ((0, 0), (0, length - random.shape[1])), constant_values=padding)]
    )
    # Where a document is a sorted set of words, standing near each other means nothing.
    whole = int(reference.lengths.max()) if _is_sorted(reference) else None
    npmi, c_v = coherence.npmi(both, reference, whole), coherence.c_v(both, reference, whole)
    count, real = len(topics), topics[topics != padding]
    values = {
        "npmi": npmi[:count].mean(),
        "npmi_random": npmi[count:].mean(),
        "c_v": c_v[:count].mean(),
        "c_v_random": c_v[count:].mean(),
        "topic_diversity": coherence.diversity(real),
        "topic_word_coverage": (reference.word_counts(len(ids))[real] > 0).mean(),
    }
    for metrics in assessment.metrics.values():
        metrics.update({name: float(value) for name, value in values.items()})
    described = [{"words": w, "npmi": float(score)} for w, score in zip(words, npmi, strict=False)]
    readout = readout_of(model)
    named = zip(readout.names, readout.topics, strict=True) if readout else ()
    for entry, (name, topic) in zip(described, named, strict=False):
        entry |= {
            "name": name,
            "size": topic.size if topic.rows is None else topic.rows,
            "phrases": topic.phrases(10),
            "typical": topic.typical,
        }
    assessment.details["topics"] = described


def _is_sorted(documents: Packed) -> bool:
    """Return whether nearly every document's words ascend by id, as in the DocNADE authors' files."""
    sample = documents[:1000]
    if len(sample.tokens) <= len(sample):
        return False
    return bool(np.mean(np.diff(sample.tokens)[np.diff(sample.owners) == 0] >= 0) > 0.99)
