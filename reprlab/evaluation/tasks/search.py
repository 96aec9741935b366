"""Search on a corpus without queries: a title or a sentence is taken out of a document, and must find it."""

from collections import defaultdict

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.queries import made_trials, shown_hits
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics.relevance import DEPTH, ranking_quality
from reprlab.models.baselines.sentence_encoder import SentenceEncoder
from reprlab.models.capabilities import Searches
from reprlab.search.ranking import Ranker

# A made query is in its document's own words, as a real one is not. This much is taken off a run without a
# sentence encoder before it is ranked: the most that BM25 was flattered in the search study.
WORD_MATCH_FLATTERY = 0.15


@task(
    needs=Searches,
    order=13,
    search_ndcg=Metric(
        "Search",
        definition="How near the top a document comes for a query that was cut out of it (nDCG at 10).",
        scores=("search_ndcg",),
        column=1,
        priority=6,
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """A document that gave several queries counts by their mean."""
    if "query" in assessment.corpus.train.extras or assessment.corpus.schema.kind != "text":
        return
    for name in assessment.held_out:
        scores = defaultdict(list)
        for trial in made_trials(assessment.splits, name, assessment.protocol.seed):
            found = list(Ranker(assessment.model, trial.texts).search(trial.queries, DEPTH))
            if name == "test":
                assessment.details.setdefault("search_hits", shown_hits(found))
            for row, hits, grades in zip(trial.rows, found, trial.grades, strict=True):
                scores[row].append(ranking_quality([hit.place for hit in hits], grades)[0])
        if scores:
            means = np.array([np.mean(own) for own in scores.values()])
            assessment.keep_mean(name, "search_ndcg", means, np.array(list(scores)))
        else:
            assessment.skipped[f"{name} search"] = "no document is long enough to give a query"
    if not any(isinstance(part, SentenceEncoder) for part in assessment.model.family()):
        assessment.details["flattered"] = {"search": WORD_MATCH_FLATTERY}
