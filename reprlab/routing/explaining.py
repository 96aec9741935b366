"""Why a text got its guess: the words that decide it, and the labelled rows that are most like it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.metrics.products import stacked
from reprlab.metrics.retrieval import cosine_blocks
from reprlab.models.base import Model
from reprlab.models.capabilities import JoinsViews
from reprlab.progress import progress
from reprlab.routing.probe import RoutingModel, require_router

DECIDING_WORDS, SIMILAR_ROWS, SHOWN_CHARACTERS = 3, 3, 100
# A text with more words is tried in this many runs of them, and then word by word in the runs that count
# most.
MOST_TRIALS = 24
# A word is named only if it counts at least this share of what the first does.
LEAST_EFFECT = 0.1
BLOCK_ROWS = 64
# In scripts without spaces, a pair of characters stands for a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff]|\b['’]\b)+")


def explain(model: Model, texts: Any, documents: Corpus | None = None) -> pd.DataFrame:
    """Explain the guess for each text, in the first label column.

    Args:
        model: A model of text that carries a router.
        texts: As for `encode`.
        documents: Labelled rows, such as the corpus that it was trained on.

    Returns:
        A row per text: the deciding words under `because`, and with `documents`, the nearest under `similar`.
    """
    routing = require_router(model)
    if model.schema.kind != "text":
        raise InputError("Only a model of text can explain its labels.")
    texts, because = model.schema.texts(texts), []
    for start in progress(range(0, len(texts), BLOCK_ROWS), "explaining", delay=2):
        because += deciding_words(routing, texts[start : start + BLOCK_ROWS])
    table = pd.DataFrame({"because": [", ".join(words) for words in because]})
    return table.assign(similar=_similar_rows(routing, texts, documents)) if documents else table


def words_of(text: str) -> list[str]:
    """Return the distinct words of a `text` in lower case, in their order."""
    return list(dict.fromkeys(word.lower() for word in _WORD.findall(text)))


def without(text: str, words: Sequence[str]) -> str:
    """Return a `text` without any use of these `words`."""
    left_out = set(words)
    return _WORD.sub(lambda found: "" if found[0].lower() in left_out else found[0], text)


def deciding_words(model: RoutingModel, texts: list[str]) -> list[list[str]]:
    """Return the words of each text whose removal lowers the odds of its guess most (Li et al. 2016)."""
    column = model.router.columns[0]
    logits = column.classifier.logits(model.encode_inputs(texts))
    guessed = column.guess(column.probabilities(logits))[0]

    def log_odds(found: np.ndarray, rows: Any) -> np.ndarray:
        if column.task.several:
            return -logsumexp(np.where(guessed[rows], -found, -np.inf), axis=1)
        return found[guessed[rows]] - logsumexp(np.where(guessed[rows], -1e4, found), axis=1)

    def effects(trials: list[list[list[str]]]) -> list[np.ndarray]:
        rows = np.repeat(np.arange(len(texts)), sizes := list(map(len, trials)))
        changed = [without(text, words) for text, sets in zip(texts, trials, strict=True) for words in sets]
        after = (
            log_odds(column.classifier.logits(model.encode_inputs(changed)), rows) if changed else np.zeros(0)
        )
        return np.split(log_odds(logits, slice(None))[rows] - after, np.cumsum(sizes)[:-1])

    candidates = [words_of(text) * model.knows_a_word_of(text) for text in texts]
    while any(len(words) > MOST_TRIALS for words in candidates):
        runs = [
            [list(run) for run in np.array_split(np.array(words, object), MOST_TRIALS)]
            * (len(words) > MOST_TRIALS)
            for words in candidates
        ]
        for row, found in enumerate(effects(runs)):
            strongest = np.argsort(-found, kind="stable")[:DECIDING_WORDS]
            candidates[row] = [word for place in strongest for word in runs[row][place]] or candidates[row]
    by_text = zip(candidates, effects([[[word] for word in words] for words in candidates]), strict=True)
    return [
        [
            words[n]
            for n in np.argsort(-found, kind="stable")[:DECIDING_WORDS]
            if found[n] > max(0, LEAST_EFFECT * found.max())
        ]
        for words, found in by_text
    ]


def _similar_rows(model: RoutingModel, texts: list[str], documents: Corpus) -> list[str]:
    """Return, for each text, the id, the labels and the start of its nearest labelled `documents`."""
    column = model.router.tasks[0].column
    splits = [split for split in documents.read_by(model.schema).splits.values() if len(split)]
    rows = [
        row for split in splits for row in zip(split.ids, split.labels(column), split.written, strict=True)
    ]
    if not len(labelled := np.flatnonzero([bool(labels) for _, labels, _ in rows])):
        return [""] * len(texts)
    views = [span for span in model.spans if not span.classes] if isinstance(model, JoinsViews) else []
    width = sum(span.width for span in views) or None  # logits say nothing of likeness
    index, found = stacked(list(map(model.encode_split, splits)))[labelled][:, :width], []
    for _, cosines in cosine_blocks(model.encode_inputs(texts)[:, :width], index):
        for row in cosines:
            nearest = (
                rows[labelled[n]] for n in np.argsort(-row, kind="stable")[:SIMILAR_ROWS] if row[n] > 0
            )
            shown = (f"{id_} [{' | '.join(labels)}] {_start(text)}" for id_, labels, text in nearest)
            found.append("\n".join(shown))
    return [shown * model.knows_a_word_of(text) for shown, text in zip(found, texts, strict=True)]


def _start(text: str) -> str:
    line = " ".join(text[: 4 * SHOWN_CHARACTERS].split())
    return line if len(line) <= SHOWN_CHARACTERS else line[: SHOWN_CHARACTERS - 1] + "…"


def labelled_documents(model: Model, source: Any) -> Corpus:
    """Read a `source` of labelled rows for `explain`, with the columns that the `model` was trained on."""
    from reprlab.data.build import read_corpus
    from reprlab.data.cells import PATH_SEPARATOR
    from reprlab.data.new_rows import as_in_training

    levels = (column := require_router(model).router.tasks[0].column).split(PATH_SEPARATOR)
    keys = {"levels": levels} if len(levels) > 1 else {"label": column}
    return as_in_training(
        read_corpus, source, model.schema.columns, keys | {"validation_size": 0, "test_size": 0}
    )
