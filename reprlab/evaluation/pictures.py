"""What people would rather see than read: a map of the codes, filters, samples and reconstructions."""

from typing import Any

import numpy as np

from reprlab.data.corpus import Split
from reprlab.data.packed import Packed
from reprlab.evaluation.assessment import Assessment
from reprlab.metrics.neighbours import nearest
from reprlab.metrics.projection import plane
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.capabilities import Reconstruction, Sampling, Topics, Trends, Vectors, WordVectors

MAP_POINTS = 1000
FILTERS = 100
EXAMPLES = 16
WORDS_SHOWN = 12
TYPICAL_DOCUMENTS = 3
NEIGHBOURED_WORDS, NEIGHBOURS = 10_000, 8


def collect(assessment: Assessment) -> None:
    """Compute the pictures of the first held-out split.

    Arrays go to `assessment.pictures`, and words to its details.
    """
    if "pictures" in assessment.protocol.skip or not assessment.held_out:
        return
    name, split = next(iter(assessment.held_out.items()))
    rows = np.sort(np.random.default_rng(assessment.protocol.seed).permutation(len(split))[:MAP_POINTS])
    if isinstance(assessment.model, Vectors):
        assessment.pictures |= {"map": plane(assessment.vectors(name)[rows]), "map_rows": rows}
    assessment.details["pictured_split"] = name
    (_words if assessment.model.schema.kind == "text" else _images)(assessment, split)


def _images(assessment: Assessment, split: Split) -> None:
    model, images = assessment.model, {}
    if isinstance(model, Topics):
        images["filters"] = model.topic_weights()[:FILTERS]
    if isinstance(model, Reconstruction):
        originals: Any = model.view_split(split)[np.arange(min(EXAMPLES, len(split)))]
        images["reconstructions"] = np.concatenate([originals, model.reconstruct(originals)])
    if isinstance(model, Sampling):
        images["samples"] = np.asarray(model.sample(2 * EXAMPLES, seed=assessment.protocol.seed))
    shape = assessment.model.schema.shape
    assessment.pictures |= {name: rows.reshape(len(rows), *shape) for name, rows in images.items()}


def _words(assessment: Assessment, split: Split) -> None:
    model, vocabulary = assessment.model, assessment.model.schema.vocabulary
    if isinstance(model, Sampling) and not model.ordered:  # a model of running text may recite its corpus
        assessment.details["samples"] = model.sample(EXAMPLES, seed=assessment.protocol.seed)
    if isinstance(model, Topics) and not model.readout:
        assessment.pictures["typical"] = _typical(model.topic_weights(), split.documents)
    if isinstance(model, WordVectors):
        counts = assessment.splits["train"].documents.word_counts(len(vocabulary))
        assessment.pictures["neighbours"] = _neighbours(model.word_vectors(), counts)
    if isinstance(model, Trends):
        assessment.pictures["trend_times"], assessment.pictures["trends"] = model.topic_trends()
    if isinstance(model, Reconstruction):
        rebuilt = np.argsort(-model.reconstruct(model.view_split(split)[:EXAMPLES]), axis=1, kind="stable")
        assessment.details["reconstructions"] = [
            [id_, " ".join(sorted(vocabulary[word] for word in words[:WORDS_SHOWN]))]
            for id_, words in zip(split.ids, rebuilt, strict=False)
        ]


def _typical(weights: np.ndarray, documents: Packed) -> np.ndarray:
    """Return, for each topic, the rows whose words point most nearly its way."""
    bags = unit_rows(documents.capped("sets").to_sparse(weights.shape[1]))
    scores = bags @ (weights - weights.mean(axis=1, keepdims=True)).T
    return np.argsort(-scores, axis=0, kind="stable")[:TYPICAL_DOCUMENTS].T


def _neighbours(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return a row for each of the commonest words: the word, and then those nearest to it."""
    known = np.flatnonzero(vectors.any(axis=1))
    unit = np.asarray(unit_rows(vectors[known]))
    common = np.argsort(-counts[known], kind="stable")[:NEIGHBOURED_WORDS]
    if len(known) < 2:
        return known[common, None]
    return known[
        np.column_stack([common, nearest(unit[common], unit, min(NEIGHBOURS, len(known) - 1), common)])
    ]
