"""Word vectors against people's similarity ratings and analogies, from the files that gensim ships."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from reprlab.evaluation.assessment import Assessment
from reprlab.evaluation.task import CORRELATION, SHARE, Metric, task
from reprlab.metrics.correlation import spearman
from reprlab.metrics.retrieval import BLOCK_CELLS, unit_rows
from reprlab.models.capabilities import WordVectors

RATINGS = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt"}
ANALOGIES = "questions-words.txt"
# With fewer items covered, only the coverage is given.
MIN_ITEMS = 10


def _ratings(title: str) -> Metric:
    definition = (
        f"The rank correlation of word cosines with people's ratings, on the pairs of {title} that it knows."
    )
    return Metric(title, headline=False, definition=definition, limits=CORRELATION)


@task(
    needs=WordVectors,
    order=6,
    wordsim353=_ratings("WordSim-353"),
    simlex999=_ratings("SimLex-999"),
    analogy=Metric(
        "Analogies",
        headline=False,
        definition="The share of word analogies solved, of those whose words it knows.",
        limits=SHARE,
    ),
)
def measure(assessment: Assessment) -> None:
    """Record the scores on the ratings and the analogies, and how much of each set the words cover.

    These sets belong to no split, so validation and test show the same values.
    """
    model = assessment.model.require(WordVectors)
    if model.schema.kind != "text":
        return
    vectors = np.asarray(unit_rows(model.word_vectors()))
    known = np.asarray(vectors.any(axis=1))
    # Of spellings that differ only in case, the first is the most frequent.
    ids = {model.schema.vocabulary[row].lower(): row for row in np.flatnonzero(known)[::-1]}
    counts = assessment.corpus.train.documents.word_counts(len(known))
    values = {"word_coverage": known.mean(), "token_coverage": counts[known].sum() / counts.sum()}
    for name, file in RATINGS.items():
        rows = _rows(file)
        covered = [(ids[a], ids[b], float(rating)) for a, b, rating in rows if a in ids and b in ids]
        values[f"{name}_coverage"] = len(covered) / len(rows)
        if len(covered) >= MIN_ITEMS:
            first, second, ratings = map(np.array, zip(*covered, strict=True))
            values[name] = spearman((vectors[first] * vectors[second]).sum(axis=1), ratings)
    rows = _rows(ANALOGIES)
    questions = np.array([[ids[word] for word in row] for row in rows if all(word in ids for word in row)])
    values["analogy_coverage"] = len(questions) / len(rows)
    if len(questions) >= MIN_ITEMS:
        values["analogy"] = (_answers(vectors, questions[:, :3]) == questions[:, 3]).mean()
    for metrics in assessment.metrics.values():
        metrics.update({name: float(value) for name, value in values.items() if np.isfinite(value)})


def _rows(name: str) -> list[list[str]]:
    spec = find_spec("gensim")  # importing it would cost a second
    assert spec and spec.origin
    lines = (
        (Path(spec.origin).parent / "test/test_data" / name).read_text(encoding="utf-8").lower().splitlines()
    )
    return [line.split() for line in lines if line and line[0] not in "#:"]


def _answers(vectors: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """Answer "a is to b as c is to what?" with the word nearest b - a + c, those three aside."""
    answers = []
    for block in np.array_split(questions, -(-len(questions) * len(vectors) // BLOCK_CELLS)):
        scores = (vectors[block[:, 1]] - vectors[block[:, 0]] + vectors[block[:, 2]]) @ vectors.T
        np.put_along_axis(scores, block, -np.inf, axis=1)
        answers.append(scores.argmax(axis=1))
    return np.concatenate(answers)
