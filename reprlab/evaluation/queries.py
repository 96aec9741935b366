"""The queries that a split is searched with: its own, or ones that are made from its documents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reprlab.data.corpus import Split
from reprlab.search.judgements import answers_of, made_query
from reprlab.search.ranking import Hit

# Of each held-out split, and of the training documents that they hide among.
MOST_ASKED, MOST_OTHERS = 500, 4000
# Of long documents fewer are taken, since an encoder reads every one of them.
MOST_OTHER_CHARACTERS = 1_000_000
# A small split gives further queries, in further rounds, until it has this many.
ENOUGH_QUERIES, MOST_ROUNDS = 150, 6
# What the report shows.
SHOWN_QUERIES, SHOWN_HITS = 12, 3


@dataclass(frozen=True)
class QuerySet:
    """Queries, and the texts among which they search."""

    queries: list[str]
    # For each query, its row in the split, and the grade of each answer by its place in `texts`.
    rows: list[int]
    grades: list[dict[int, float]]
    texts: list[str]


def judged_queries(splits: Mapping[str, Split], name: str) -> QuerySet:
    """Return the judged queries of the split `name`. Validation never meets a document only test has."""
    earlier = list(splits.values())[: list(splits).index(name) + 1]
    texts = list(dict.fromkeys(text for split in earlier for text in split.texts))
    answers = answers_of(splits[name], texts)
    return QuerySet(
        list(answers),
        [judged.row for judged in answers.values()],
        [judged.grades for judged in answers.values()],
        texts,
    )


def made_queries(splits: Mapping[str, Split], name: str, seed: int) -> Iterator[QuerySet]:
    """Yield rounds of queries. An asked document's copies are left out, since they hold the query."""
    train, split = splits["train"].sample(MOST_OTHERS, seed), splits[name]
    fitting = len(train) * MOST_OTHER_CHARACTERS // max(1, sum(map(len, train.texts)))
    train = train.sample(max(MOST_ASKED, fitting), seed)
    rows = np.unique(split.groups, return_index=True)[1]
    asked = split.take(rows := np.sort(np.random.default_rng(seed).permutation(rows)[:MOST_ASKED]))
    is_copy = np.isin(train.groups, asked.groups) & ("group" in train.column_names)
    others = list(dict.fromkeys(text for text, copy in zip(train.texts, is_copy, strict=True) if not copy))
    rng = np.random.default_rng(seed)
    for number in range(min(MOST_ROUNDS, -(-ENOUGH_QUERIES // len(asked)))):
        pairs = (made_query(text, rng, title=not number) for text in asked.texts)
        if made := {int(row): pair for row, pair in zip(rows, pairs, strict=True) if pair}:
            queries, rests = zip(*made.values(), strict=True)
            yield QuerySet(
                list(queries), list(made), [{place: 1} for place in range(len(made))], [*rests, *others]
            )


def shown_places(count: int) -> list[int]:
    """Return which of that many queries the report shows. They are spread evenly, and picked by no score."""
    return np.unique(np.linspace(0, count - 1, SHOWN_QUERIES).astype(int)).tolist()


def shown_hits(hits_by_query: Sequence[list[Hit]]) -> list[list[int]]:
    """Return the places of the first hits of the queries that the report shows. A result holds no text."""
    return [
        [hit.place for hit in hits_by_query[place][:SHOWN_HITS]] for place in shown_places(len(hits_by_query))
    ]
