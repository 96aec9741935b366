"""What people would rather see than read: a map of the codes, filters, samples and reconstructions."""

from typing import Any

import numpy as np

from reprlab.data.corpus import Split
from reprlab.evaluation.assessment import Assessment
from reprlab.metrics.projection import plane
from reprlab.models.capabilities import Reconstruction, Sampling, Topics, Trends

MAP_POINTS = 1000
FILTERS = 100
EXAMPLES = 16
WORDS_SHOWN = 12


def collect(assessment: Assessment) -> None:
    """Arrays go to `assessment.pictures`, and words to its details. All are of the first held-out split."""
    if "pictures" in assessment.protocol.skip or not assessment.held_out:
        return
    name, split = next(iter(assessment.held_out.items()))
    rows = np.sort(np.random.default_rng(assessment.protocol.seed).permutation(len(split))[:MAP_POINTS])
    assessment.pictures |= {"map": plane(assessment.vectors(name)[rows]), "map_rows": rows}
    assessment.details["pictured_split"] = name
    (_words if assessment.model.schema.kind == "text" else _images)(assessment, split)


def _images(assessment: Assessment, split: Split) -> None:
    model, found = assessment.model, {}
    if isinstance(model, Topics):
        found["filters"] = model.topic_weights()[:FILTERS]
    if isinstance(model, Reconstruction):
        originals: Any = split.items[np.arange(min(EXAMPLES, len(split)))]
        found["reconstructions"] = np.concatenate([originals, model.reconstruct(originals)])
    if isinstance(model, Sampling):
        found["samples"] = np.asarray(model.sample(2 * EXAMPLES, seed=assessment.protocol.seed))
    shape = assessment.model.schema.shape
    assessment.pictures |= {name: rows.reshape(len(rows), *shape) for name, rows in found.items()}


def _words(assessment: Assessment, split: Split) -> None:
    model, vocabulary = assessment.model, assessment.model.schema.vocabulary
    if isinstance(model, Sampling):
        assessment.details["samples"] = model.sample(EXAMPLES, seed=assessment.protocol.seed)
    if isinstance(model, Trends):
        assessment.pictures["trend_times"], assessment.pictures["trends"] = model.topic_trends()
    if isinstance(model, Reconstruction):
        originals = split.documents[:EXAMPLES]
        rebuilt = np.argsort(-model.reconstruct(model.view(originals)), axis=1, kind="stable")
        assessment.details["reconstructions"] = [
            [" ".join(vocabulary[word] for word in words[:WORDS_SHOWN]) for words in pair]
            for pair in zip(originals, rebuilt, strict=True)
        ]
