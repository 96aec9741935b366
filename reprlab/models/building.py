"""Train one model on data that is ready. `reprlab.fit` checks its arguments first, and then comes here."""

from dataclasses import replace

import numpy as np

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.schema import Schema
from reprlab.errors import TrainingError
from reprlab.models.base import Context, Model
from reprlab.models.capabilities import Topics
from reprlab.models.registry import Preset
from reprlab.options import Options
from reprlab.topics import units
from reprlab.topics.readout import Readout
from reprlab.topics.wording import TOP_WORDS


def train_model(
    preset: Preset, options: Options, schema: Schema, data: TrainingData, context: Context
) -> Model:
    """Return a model of this `preset`, trained on `data`. It sees labels only if it declares their use."""
    model = preset.model(preset.name, options, replace(schema))
    model.fit(data if model.supervised or model.selects_on_labels else data.without_labels(), context)
    if not all(np.isfinite(array).all() for array in model.state().values()):
        raise TrainingError(f"{preset.name} ended with weights that are not finite. Lower learning_rate.")
    if model.topics_from and isinstance(model, Topics) and schema.kind == "text":
        model.readout = _read_topics(model, data.train)
    if model.readout:
        model.metadata["training_texts"] = data.train.fingerprint
    sources = [*model.parts.values(), *filter(None, (context.prior, context.init_from))]
    if not model.supervised and any(source.saw_labels for source in sources):
        model.metadata["saw_labels"] = True
    if selection := next(filter(None, (source.metadata.get("selection") for source in sources)), None):
        model.metadata.setdefault("selection", selection)
    if needed := {name for part in model.family() for name in part.metadata.get("requirements", [])}:
        model.metadata["requirements"] = sorted(needed)
    return model


def _read_topics(model: Model, train: Split) -> Readout | None:
    if len(train) < units.MIN_DOCUMENTS or model.schema.width <= TOP_WORDS:
        return None
    rows = train.sampled_rows(units.MAX_DOCUMENTS, 0)
    split, read = (
        train.take(rows),
        units.read_components if model.topics_from == "components" else units.read_units,
    )
    readout = read(np.asarray(model.encode_split(split)), split, model.schema)
    for topic in readout.topics if readout else []:
        topic.typical = rows[topic.typical].tolist()
    return readout
