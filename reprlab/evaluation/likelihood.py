"""Perplexity for text, and negative log-likelihood for other data. Each figure carries its kind."""

import numpy as np

from reprlab.data.packed import Packed
from reprlab.evaluation.assessment import Assessment
from reprlab.metrics.perplexity import perplexity
from reprlab.models.capabilities import ExactLikelihood


def measure(assessment: Assessment) -> None:
    model = assessment.model
    if not isinstance(model, ExactLikelihood):
        return
    for name, split in assessment.held_out.items():
        items, rows = model.view(split.items), np.arange(len(split))
        if isinstance(items, Packed):
            rows = np.flatnonzero(items.lengths)
            items = (
                items[rows]
                if model.ordered
                else items[rows].shuffled(np.random.default_rng(assessment.protocol.seed))
            )
        if not len(rows):
            assessment.skipped[f"{name} likelihood"] = "no document has a known word"
            continue
        nats = model.exact_log_likelihood(items)
        assessment.keep_scores(name, "log_likelihood", rows, nats.mean(axis=1))
        if isinstance(items, Packed):
            assessment.metrics[name]["perplexity"] = perplexity(nats, items.lengths)
            assessment.keep_scores(name, "words", rows, items.lengths)
            reading = "ordered/raw" if model.ordered else f"bag/{model.schema.counts}"
            assessment.details["likelihood_kind"] = f"exact/{reading}"
        else:
            assessment.metrics[name]["nll"] = float(-nats.mean())
            assessment.details["likelihood_kind"] = "exact"
