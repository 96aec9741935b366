"""Train one model on data that is ready. `reprlab.fit` checks its arguments first, and then comes here."""

from dataclasses import replace

import numpy as np

from reprlab.data.corpus import Split, TrainingData
from reprlab.data.schema import Schema
from reprlab.errors import TrainingError
from reprlab.models.base import READOUT_WORDS, Context, Model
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
    split = train.sample(units.MAX_DOCUMENTS, 0)
    vectors = np.asarray(model.encode_split(split))
    if model.topics_from == "weights":
        return units.read_components(vectors, model.topics(READOUT_WORDS), split)
    return units.read_units(vectors, split, model.schema)
