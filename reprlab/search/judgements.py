"""Queries with their answers: those that a corpus brings, or ones that are made from its documents."""

from dataclasses import dataclass, replace

import numpy as np

from reprlab.data.corpus import Split
from reprlab.data.passages import WORD, sentences
from reprlab.data.stop_words import FOR_TOPICS
from reprlab.data.words import unicode_words

# In words: what a sentence needs to be a query, the most that a query keeps, and what must be left.
SHORTEST_QUERY, LONGEST_QUERY, SHORTEST_REST = 4, 30, 8
SHORT_TEXT = 20


@dataclass(frozen=True)
class QueryJudgements:
    """The documents that answer one query."""

    # Its first row in its split.
    row: int
    # The grade, above 0, of each document that answers it, by the document's place.
    grades: dict[int, float]


def as_written(split: Split) -> Split:
    """Return a `split` whose texts are not cleaned, as a search takes them."""
    return replace(
        split, table={name: split.column(name) for name in split.column_names} | {"text": split.written}
    )


def answers_of(split: Split, documents: list[str]) -> dict[str, QueryJudgements]:
    """Return each query of a `split` that has an answer. `documents` holds all its texts."""
    places, by_query = {text: place for place, text in enumerate(documents)}, dict[str, QueryJudgements]()
    for row, (query, text, grade) in enumerate(
        zip(split.extra("query"), split.texts, split.extra("grade"), strict=True)
    ):
        if grade > 0:
            by_query.setdefault(query, QueryJudgements(row, {})).grades[places[text]] = grade
    return by_query


def made_query(text: str, rng: np.random.Generator, *, title: bool) -> tuple[str, str] | None:
    """Return a query for `text`, and the text as it is to be searched; None if it is too short.

    With `title`, a text that has a heading is asked for by that, and loses it. Otherwise a sentence is the
    query. A real question shares some words with its answer, so the text loses the whole sentence only one
    time in three. Otherwise the query is half of the sentence's words, and the text loses half of those.
    A short text has no sentence to spare, and is asked for by its keywords.
    """
    parts = sentences(text)
    sizes = np.array([len(WORD.findall(part)) for part in parts])
    if not len(fitting := np.flatnonzero(sizes >= SHORTEST_QUERY)):
        return None
    has_title = title and fitting[0] == 0 and "\n" in parts[0][len(parts[0].rstrip()) :]
    if len(parts) == 1 or sizes.sum() <= (sizes[0] + SHORTEST_REST - 1 if has_title else SHORT_TEXT):
        return _keywords(text, rng)
    sentence = parts[0 if has_title else rng.choice(fitting)].strip()
    # Every copy goes, since many abstracts begin with their title.
    words, rest = list(WORD.finditer(sentence)), text.replace(sentence, "").strip()
    if (has_title or rng.random() < 1 / 3) and len(WORD.findall(rest)) >= SHORTEST_REST:
        return sentence[: words[:LONGEST_QUERY][-1].end()], rest
    asked = rng.permutation(len(words))[: min(-(-len(words) // 2), LONGEST_QUERY // 3)]
    lost = set(asked[: len(asked) // 2].tolist())
    shortened = " ".join(word[0] for place, word in enumerate(words) if place not in lost)
    return " ".join(words[place][0] for place in sorted(asked)), text.replace(sentence, shortened)


def _keywords(text: str, rng: np.random.Generator) -> tuple[str, str] | None:
    """Return a query of up to ten words other than stop words, and the text without a quarter of those."""
    words = WORD.findall(text)
    content = [place for place, word in enumerate(words) if not FOR_TOPICS.issuperset(unicode_words(word))]
    if len(asked := rng.permutation(content)[: LONGEST_QUERY // 3]) < 2:
        return None
    lost = set(asked[: len(asked) // 4].tolist())
    query = " ".join(words[place] for place in sorted(asked))
    return query, " ".join(word for place, word in enumerate(words) if place not in lost)
