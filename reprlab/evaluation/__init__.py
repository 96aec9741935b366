"""One protocol for every model. Each task scores the models that have the capability it needs."""

import logging
import math
from typing import Any

from reprlab.data.corpus import Corpus
from reprlab.errors import InputError, TrainingError
from reprlab.evaluation.assessment import NOVEL, REPEATS, Assessment
from reprlab.evaluation.catalogue import TASKS
from reprlab.evaluation.resampling import on_novel_rows
from reprlab.evaluation.settings import EvaluationSettings
from reprlab.models.base import Model


def evaluate(model: Model, corpus: Corpus, **protocol: Any) -> dict[str, dict[str, float]]:
    """Score a model on a corpus's validation and test splits.

    Args:
        model: A trained model.
        corpus: A corpus with the model's vocabulary.
        protocol: Keys of `evaluation` in params.yaml, such as `retrieval_fraction`.

    Returns:
        `{"validation": {...}, "test": {...}}`, as in metrics.json. Why a metric is left out is logged.
    """
    assessment = assess(model, corpus, EvaluationSettings.parse(protocol, "evaluation"))
    for what, reason in assessment.skipped.items():
        logging.getLogger("reprlab").warning("%s is left out: %s", what, reason)
    for sentence in assessment.details.get("warnings", []):
        logging.getLogger("reprlab").warning("%s: %s", model.name, sentence)
    return assessment.metrics


def assess(
    model: Model,
    corpus: Corpus,
    protocol: EvaluationSettings,
    splits: tuple[str, ...] = ("validation", "test"),
) -> Assessment:
    """Score a model on the named `splits`, and return the metrics, per-document scores and details."""
    if (model.vocabulary, model.schema.shape) != (corpus.vocabulary, corpus.schema.shape):
        raise InputError(
            "The corpus has another vocabulary or shape than the model. "
            "Read it with vocabulary=model.vocabulary."
        )
    assessment = Assessment(model, corpus, protocol, splits)
    for name, task in TASKS.items():
        if {name, *task.after} & set(protocol.skip) or not isinstance(model, task.needs):
            continue
        if model.traits.only_routes and "classification" not in (name, *task.after):
            continue
        if task.on_unseen_text and corpus.trains_on_every_document:
            assessment.skipped[name] = "the corpus holds out queries, and every document is in training"
        else:
            task.run(assessment)
    for split in assessment.held_out:
        if (examples := assessment.per_example[split])[REPEATS].any():
            novel = {NOVEL + name: on_novel_rows(name, examples) for name in assessment.metrics[split]}
            assessment.metrics[split] |= {name: value for name, value in novel.items() if value is not None}
    for split, metrics in assessment.metrics.items():
        for name, value in metrics.items():
            if not math.isfinite(value):
                raise TrainingError(
                    f"{model.name} has diverged: its {split} {name} is {value}. Lower learning_rate."
                )
    return assessment
