"""Search on a corpus without queries: a title or a sentence is taken out of a document, and must find it."""

from collections import defaultdict

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.queries import made_queries, shown_hits
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics.relevance import DEPTH, ranking_quality
from reprlab.models.capabilities import Searches
from reprlab.search.ranking import Ranker


@task(
    needs=Searches,
    order=13,
    search_ndcg=Metric(
        "Made queries",
        headline=False,
        definition="How near the top a document comes for a query that was cut out of it (nDCG at 10).",
        scores=("search_ndcg",),
        limits=SHARE,
        unranked="its queries are cut out of the documents, and favour other runs than people's queries do",
    ),
)
def measure(assessment: Assessment) -> None:
    """Record the nDCG of made queries. A document that gave several counts by their mean."""
    if "query" in assessment.corpus.train.extras or assessment.corpus.schema.kind != "text":
        return
    for name in assessment.held_out:
        scores = defaultdict(list)
        for trial in made_queries(assessment.splits, name, assessment.protocol.seed):
            hits_by_query = list(Ranker(assessment.model, trial.texts).search(trial.queries, DEPTH))
            if name == "test":
                assessment.details.setdefault("search_hits", shown_hits(hits_by_query))
            for row, hits, grades in zip(trial.rows, hits_by_query, trial.grades, strict=True):
                scores[row].append(ranking_quality([hit.place for hit in hits], grades)[0])
        if scores:
            means = np.array([np.mean(rounds) for rounds in scores.values()])
            assessment.keep_mean(name, "search_ndcg", means, np.array(list(scores)))
        else:
            assessment.skipped[f"{name} search"] = "no document is long enough to give a query"
