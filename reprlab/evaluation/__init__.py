"""One protocol for every model. Each measure takes the models that have the capability it needs."""

import logging
import math
from typing import Any

from reprlab.data.corpus import Corpus
from reprlab.errors import InputError, TrainingError
from reprlab.evaluation import dating, labelled, likelihood, pairs, topics, words
from reprlab.evaluation.assessment import Assessment, Protocol
from reprlab.models.base import Model

MEASURES = {
    "likelihood": likelihood.measure,
    "retrieval": labelled.measure_retrieval,
    "classification": labelled.measure_classification,
    "clustering": labelled.measure_clustering,
    "coherence": topics.measure,
    "words": words.measure,
    "pairs": pairs.measure,
    "dating": dating.measure,
}


def evaluate(model: Model, corpus: Corpus, **protocol: Any) -> dict[str, dict[str, float]]:
    """`{"validation": {...}, "test": {...}}`, as in metrics.json.

    The keywords are the keys of `evaluation` in params.yaml. Why a metric is left out is logged.
    """
    assessment = assess(model, corpus, Protocol.parse(protocol, "evaluation"))
    for what, reason in assessment.skipped.items():
        logging.getLogger("reprlab").warning("%s is left out: %s", what, reason)
    return assessment.metrics


def assess(
    model: Model, corpus: Corpus, protocol: Protocol, splits: tuple[str, ...] = ("validation", "test")
) -> Assessment:
    if (model.vocabulary, model.schema.shape) != (corpus.vocabulary, corpus.schema.shape):
        raise InputError(
            "The corpus has another vocabulary or shape than the model. "
            "Read it with vocabulary=model.vocabulary."
        )
    assessment = Assessment(model, corpus, protocol, splits)
    for name, measure in MEASURES.items():
        if name not in protocol.skip and (model.encodes != "nothing" or name == "coherence"):
            measure(assessment)
    for split, metrics in assessment.metrics.items():
        for name, value in metrics.items():
            if not math.isfinite(value):
                raise TrainingError(
                    f"{model.name} has diverged: its {split} {name} is {value}. Lower learning_rate."
                )
    return assessment
