"""Retrieval with relevance judgements: each held-out query ranks the documents, and some answer it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import issparse, vstack

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics.relevance import ranking_quality
from reprlab.metrics.retrieval import cosine_blocks
from reprlab.models.capabilities import EncodesNewText, QueryScores

NAMES = ("ndcg_at_10", "recall_at_10", "mrr")


@task(
    needs=(EncodesNewText, QueryScores),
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
        definition="One over the rank of a query's first answer.",
        scores=("mrr",),
        column=0,
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Each query's scores are kept at its first row. Validation queries never meet a test document."""
    if "query" not in assessment.corpus.train.extras:
        return
    for name, split in assessment.held_out.items():
        searched = [part for part in ("train", *assessment.held_out) if part != "test" or name == "test"]
        texts = [text for part in searched for text in assessment.splits[part].texts]
        rows = {text: row for row, text in enumerate(texts)}
        # A seeded order settles ties, so that the order of the file cannot.
        documents = sorted(rows)
        np.random.default_rng(assessment.protocol.seed).shuffle(documents)
        places = {text: place for place, text in enumerate(documents)}
        answers: dict[str, dict[int, float]] = defaultdict(dict)
        firsts: dict[str, int] = {}
        judgements = zip(split.extra("query"), split.texts, split.extra("grade"), strict=True)
        for row, (query, text, grade) in enumerate(judgements):
            if grade > 0:
                answers[query][places[text]] = grade
                firsts.setdefault(query, row)
        if not answers:
            assessment.skipped[f"{name} relevance"] = "no query has an answer"
            continue
        if isinstance(assessment.model, QueryScores):
            scores = assessment.model.query_scores(list(answers), documents)
        else:
            scores = _cosines(assessment, list(answers), searched, [rows[text] for text in documents])
        quality = np.array([ranking_quality(*pair) for pair in zip(scores, answers.values(), strict=True)])
        for metric, values in zip(NAMES, quality.T, strict=True):
            assessment.keep_mean(name, metric, values, np.array(list(firsts.values())))


def _cosines(
    assessment: Assessment, queries: list[str], searched: list[str], rows: list[int]
) -> Iterator[np.ndarray]:
    parts = [assessment.vectors(name) for name in searched]
    index = vstack(parts, format="csr") if issparse(parts[0]) else np.concatenate(parts)
    for _, block in cosine_blocks(assessment.model.encode_known(queries), index[rows]):
        yield from block
