"""Train one model on data that is ready. `reprlab.fit` checks its arguments first, and then comes here."""

from dataclasses import replace

import numpy as np

from reprlab.data.corpus import TrainingData
from reprlab.data.schema import Schema
from reprlab.errors import TrainingError
from reprlab.models.base import Context, Model
from reprlab.models.registry import Preset
from reprlab.options import Options


def train_model(
    preset: Preset, options: Options, schema: Schema, data: TrainingData, context: Context
) -> Model:
    """Return a model of this `preset`, trained on `data`. It sees labels only if it declares their use."""
    model = preset.model(preset.name, options, replace(schema))
    model.fit(data if model.supervised or model.selects_on_labels else data.without_labels(), context)
    if not all(np.isfinite(array).all() for array in model.state().values()):
        raise TrainingError(f"{preset.name} ended with weights that are not finite. Lower learning_rate.")
    sources = [*model.parts.values(), *filter(None, (context.prior, context.init_from))]
    if not model.supervised and any(source.saw_labels for source in sources):
        model.metadata["saw_labels"] = True
    if selection := next(filter(None, (source.metadata.get("selection") for source in sources)), None):
        model.metadata.setdefault("selection", selection)
    if needed := {name for part in model.family() for name in part.metadata.get("requirements", [])}:
        model.metadata["requirements"] = sorted(needed)
    return model
