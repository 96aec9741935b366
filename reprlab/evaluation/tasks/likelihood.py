"""Perplexity for text, and negative log-likelihood for other data. Each figure carries its kind."""

from typing import Any

import numpy as np

from reprlab.data.packed import Packed
from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import POSITIVE, Metric, mean, task
from reprlab.metrics.perplexity import perplexity
from reprlab.models.capabilities import Effort, EstimatedLikelihood, ExactLikelihood


@task(
    needs=(ExactLikelihood, EstimatedLikelihood),
    order=1,
    on_unseen_text=True,
    perplexity=Metric(
        "Perplexity",
        sign=-1,
        digits=1,
        definition="How surprised the model is by a held-out word, as a number of equally likely words.",
        scores=("log_likelihood", "words"),
        formula=lambda nats, words, weights: np.exp(-mean(nats / words, weights)),
        column=8,
        priority=5,
        compares_within="likelihood_kind",
        limits=POSITIVE,
    ),
    nll=Metric(
        "NLL",
        sign=-1,
        digits=2,
        definition="The negative log-likelihood of a held-out example, in nats.",
        scores=("log_likelihood",),
        formula=lambda nats, weights: -mean(nats, weights),
        column=9,
        priority=6,
        compares_within="likelihood_kind",
    ),
)
def measure(assessment: Assessment) -> None:
    """Record the likelihood of each held-out example. A model of bags reads its words in a seeded order."""
    model = assessment.model
    for name, split in assessment.held_out.items():
        items, rows = model.view_split(split), np.arange(len(split))
        if isinstance(items, Packed):
            rows = np.flatnonzero(items.lengths)
            items = items[rows]
            if not model.ordered:
                items = items.shuffled(np.random.default_rng(assessment.protocol.seed))
        if len(rows):
            _score(assessment, name, rows, items)
        else:
            assessment.skipped[f"{name} likelihood"] = "no document has a known word"


def _score(assessment: Assessment, split: str, rows: np.ndarray, items: Any) -> None:
    model: Any = assessment.model
    protocol, metrics = assessment.protocol, assessment.metrics[split]
    errors, per_word = None, isinstance(items, Packed)
    if isinstance(model, ExactLikelihood):
        nats, kind = model.exact_log_likelihood(items), "exact"
    else:
        effort = Effort(protocol.seed, protocol.ais_steps, protocol.ais_chains, protocol.latent_samples)
        estimate = model.estimated_log_likelihood(items, effort)
        nats, kind, per_word = estimate.nats[:, None], estimate.kind, per_word and estimate.per_word
        errors = estimate.errors if estimate.errors.any() else None
    assessment.keep_scores(split, "log_likelihood", rows, nats.mean(axis=1))
    if per_word:
        metrics["perplexity"] = perplexity(nats, items.lengths)
        if errors is not None:
            metrics["perplexity_error"] = metrics["perplexity"] * float((errors / items.lengths).mean())
        assessment.keep_scores(split, "words", rows, items.lengths)
        kind += "/ordered/raw" if assessment.model.ordered else f"/bag/{assessment.model.schema.counts}"
    else:
        metrics["nll"] = float(-nats.mean())
        if errors is not None:
            metrics["nll_error"] = float(errors.mean())
        kind += "/presence" if isinstance(items, Packed) else ""
    assessment.details["likelihood_kind"] = kind
    if "mixture" in model.metadata:
        assessment.details["likelihood_mixture"] = model.metadata["mixture"]
