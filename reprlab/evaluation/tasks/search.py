"""Search on a corpus without queries: a title or a sentence is taken out of a document, and must find it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from reprlab.data.corpus import Split
from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import SHARE, Metric, task
from reprlab.metrics.relevance import DEPTH, ranking_quality
from reprlab.models.baselines.sentence_encoder import SentenceEncoder
from reprlab.models.capabilities import Searches
from reprlab.search.judgements import made_query
from reprlab.search.ranking import Ranker

# Of each held-out split, and of the training documents that they hide among.
MOST_ASKED, MOST_OTHERS = 500, 4000
# Of long documents fewer are taken, since an encoder reads every one of them.
MOST_OTHER_CHARACTERS = 1_000_000
# A small split gives further queries, in further rounds, until it has this many.
ENOUGH_QUERIES, MOST_ROUNDS = 150, 6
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
    """Each asked document is the only one of its group, since a copy would still hold the query."""
    if "query" in assessment.corpus.train.extras or assessment.corpus.schema.kind != "text":
        return
    seed = assessment.protocol.seed
    train = assessment.splits["train"].sample(MOST_OTHERS, seed)
    fitting = len(train) * MOST_OTHER_CHARACTERS // max(1, sum(map(len, train.texts)))
    train = train.sample(max(MOST_ASKED, fitting), seed)
    for name, split in assessment.held_out.items():
        rows = np.unique(split.groups, return_index=True)[1]
        rows = np.sort(np.random.default_rng(seed).permutation(rows)[:MOST_ASKED])
        scores = defaultdict(list)
        for row, score in _asked(assessment, train, split.take(rows)):
            scores[rows[row]].append(score)
        if scores:
            means = np.array([np.mean(own) for own in scores.values()])
            assessment.keep_mean(name, "search_ndcg", means, np.array(list(scores)))
        else:
            assessment.skipped[f"{name} search"] = "no document is long enough to give a query"
    if not any(isinstance(part, SentenceEncoder) for part in assessment.model.family()):
        assessment.details["flattered"] = {"search": WORD_MATCH_FLATTERY}


def _asked(assessment: Assessment, train: Split, asked: Split) -> Iterator[tuple[int, float]]:
    """Yield a row of `asked` and its score, for each query that is made of it."""
    is_copy = np.isin(train.groups, asked.groups) & ("group" in train.column_names)
    others = list(dict.fromkeys(text for text, copy in zip(train.texts, is_copy, strict=True) if not copy))
    rng = np.random.default_rng(assessment.protocol.seed)
    for number in range(min(MOST_ROUNDS, -(-ENOUGH_QUERIES // len(asked)))):
        pairs = (made_query(text, rng, title=not number) for text in asked.texts)
        if made := {row: pair for row, pair in enumerate(pairs) if pair}:
            queries, rests = zip(*made.values(), strict=True)
            found = Ranker(assessment.model, [*rests, *others]).search(queries, DEPTH)
            for place, (row, hits) in enumerate(zip(made, found, strict=True)):
                yield row, ranking_quality([hit.place for hit in hits], {place: 1})[0]
