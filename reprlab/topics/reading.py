"""Read the topics off a trained model. No model imports this, so a change here retrains none."""

from dataclasses import replace

import numpy as np

from reprlab.data.corpus import Split
from reprlab.models.base import Model
from reprlab.models.capabilities import Topics
from reprlab.topics import units
from reprlab.topics.readout import Readout
from reprlab.topics.tree import read_tree
from reprlab.topics.wording import TOP_WORDS


def read_topics(model: Model, train: Split) -> Readout | None:
    """Return the topics of a `model` that was trained on `train`, or None if it has none to describe."""
    if not (model.traits.topics_from and isinstance(model, Topics) and model.schema.kind == "text"):
        return None
    readout = (
        read_tree(model, train) if model.traits.topics_from == "clusters" else _read_vectors(model, train)
    )
    return readout and replace(readout, training_texts=train.fingerprint)


def _read_vectors(model: Model, train: Split) -> Readout | None:
    if len(train) < units.MIN_DOCUMENTS or model.schema.width <= TOP_WORDS:
        return None
    rows = train.sampled_rows(units.MAX_DOCUMENTS, 0)
    split = train.take(rows)
    read = units.read_components if model.traits.topics_from == "components" else units.read_units
    readout = read(np.asarray(model.encode_split(split)), split, model.schema)
    for topic in readout.topics if readout else []:
        topic.typical = rows[topic.typical].tolist()
    return readout
