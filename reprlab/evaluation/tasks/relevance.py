"""Retrieval with relevance judgements: each held-out query ranks the documents, and some answer it."""

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.queries import judged_queries, shown_hits
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics.relevance import ranking_quality
from reprlab.models.capabilities import Searches
from reprlab.search.judgements import as_written
from reprlab.search.ranking import RIVALS, Ranker

NAMES = ("ndcg_at_10", "recall_at_10", "mrr")


@task(
    needs=Searches,
    order=12,
    ndcg_at_10=Metric(
        "nDCG at 10",
        definition="How near the top of the first ten results a query's answers stand; 1 is the best order.",
        scores=("ndcg_at_10",),
        column=0,
        priority=0,
        limits=SHARE,
    ),
    recall_at_10=Metric(
        "Recall at 10",
        definition="The share of a query's answers that are among its first ten results.",
        scores=("recall_at_10",),
        column=0,
        limits=SHARE,
    ),
    mrr=Metric(
        "MRR",
        definition="One over the rank of a query's first answer, or 0 if that is not among the first 100.",
        scores=("mrr",),
        column=0,
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record nDCG, recall and MRR, if the corpus has queries. A query's scores are kept at its first row."""
    if "query" not in assessment.corpus.train.extras:
        return
    ranker, splits = None, {name: as_written(split) for name, split in assessment.splits.items()}
    for name in assessment.held_out:
        if not (trial := judged_queries(splits, name)).queries:
            assessment.skipped[f"{name} relevance"] = "no query has an answer"
            continue
        if ranker is None or len(ranker.index.texts) < len(trial.texts):
            ranker = Ranker(assessment.model, trial.texts)
        hits_by_query = list(ranker.search(trial.queries, RIVALS))
        if name == "test":
            assessment.details["search_hits"] = shown_hits(hits_by_query)
        pairs = zip(hits_by_query, trial.grades, strict=True)
        quality = np.array([ranking_quality([hit.place for hit in hits], grades) for hits, grades in pairs])
        for metric, values in zip(NAMES, quality.T, strict=True):
            assessment.keep_mean(name, metric, values, np.array(trial.rows))
