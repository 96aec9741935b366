"""Scored pairs of texts: a model's own scores if it has them, and otherwise the cosine of its vectors."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import CORRELATION, POSITIVE, Metric, mean, task
from reprlab.metrics.correlation import pearson, spearman
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.capabilities import Similarity, Vectors

_COLUMNS = ("predicted_score", "score")


@task(
    needs=Vectors,
    order=7,
    pearson=Metric(
        "Pearson",
        definition="The correlation between the model's scores for pairs of texts and the given ones.",
        scores=_COLUMNS,
        formula=pearson,
        column=1,
        priority=1,
        limits=CORRELATION,
    ),
    spearman=Metric(
        "Spearman",
        headline=False,
        definition="The rank correlation between the model's scores for pairs of texts and the given ones.",
        scores=_COLUMNS,
        formula=spearman,
        limits=CORRELATION,
    ),
    mse=Metric(
        "MSE",
        sign=-1,
        headline=False,
        definition="The mean squared error of the model's scores for pairs of texts.",
        scores=_COLUMNS,
        formula=lambda guess, gold, weights: mean((guess - gold) ** 2, weights),
        limits=POSITIVE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record the correlations, if the corpus has scored pairs."""
    model = assessment.model
    if "score" not in assessment.corpus.train.extras:
        return
    for name, split in assessment.held_out.items():
        firsts, metrics = np.arange(0, len(split), 2), assessment.metrics[name]
        gold = np.array(split.extra("score"))[firsts]
        if isinstance(model, Similarity):
            scores = model.pair_scores(model.view_split(split))
            metrics["mse"] = float(np.square(scores - gold).mean())
        else:
            vectors = unit_rows(assessment.vectors(name))
            # Rounded, so that pairs which differ only by rounding error are tied.
            scores = (vectors[firsts] * vectors[firsts + 1]).sum(axis=1).round(6)
        assessment.keep_scores(name, "score", firsts, gold)
        assessment.keep_scores(name, "predicted_score", firsts, scores)
        if np.isnan(correlation := pearson(scores, gold)):
            assessment.skipped[f"{name} correlation"] = "all pairs have one score"
        else:
            metrics |= {"pearson": float(correlation), "spearman": float(spearman(scores, gold))}
