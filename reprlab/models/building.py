"""Check that a model suits its corpus and its parents, and train it. The stages and `reprlab.fit` do this."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reprlab.data.corpus import EXTRA_KEYS, Corpus, TrainingData
from reprlab.data.schema import Extra, Kind, Schema
from reprlab.errors import InputError, TrainingError
from reprlab.models import registry
from reprlab.models.base import Context, Model
from reprlab.models.capabilities import EncodesNewText, FineTunable, Reading
from reprlab.models.registry import Preset
from reprlab.models.sizes import check_size
from reprlab.options import Options

PARENT_KEYS = ("prior", "init_from")
MAX_SEED = 2**32 - 1


def train_model(
    preset: Preset, options: Options, schema: Schema, data: TrainingData, context: Context
) -> Model:
    """Return a model of this `preset`, trained on `data`. It sees labels only if it declares their use."""
    model = preset.model(preset.name, options, replace(schema))
    data = data.without_checks() if model.supervised and not model.traits.learns_every_label else data
    model.fit(data if model.supervised or model.traits.selects_on_labels else data.without_labels(), context)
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


def fit_in_context(name: str, corpus: Corpus, given: Mapping[str, Any], context: Context) -> Model:
    """Train the model `name` with the options `given`. The seed and the parents are in `context`."""
    preset = registry.find(name)
    options = preset.options(given, name)
    check_data(preset, [corpus.schema.kind], name)
    check_extras(preset, corpus.train.extras, name)
    check_size(preset, options, corpus.schema.width, name)
    preset.model.check_shape(options, corpus.schema.shape)
    parents = {key: type(parent) for key in PARENT_KEYS if (parent := getattr(context, key)) is not None}
    check_parents(preset, options, parents, name)
    source = context.init_from
    # Weights fit one vocabulary. A parent that only gives vectors reads the text itself.
    lends_weights = isinstance(source, (FineTunable, Reading, preset.model))
    only_read = (
        "init_from" in parents and preset.model.parents(options)["init_from"].capability is EncodesNewText
    )
    takes_weights = lends_weights and not only_read
    corpus_inputs = (corpus.vocabulary, corpus.schema.shape)
    if source and takes_weights and (source.vocabulary, source.schema.shape) != corpus_inputs:
        raise InputError(f"{name}.init_from: that model was trained on another vocabulary or shape.")
    if preset.model.traits.learns_every_label:
        context = replace(context, spare_labels=corpus.spare_labels, is_split_by_time=corpus.is_split_by_time)
    return train_model(preset, options, corpus.schema, corpus.for_training(labels=True), context)


def check_data(preset: registry.Preset, kinds: Sequence[Kind], where: str) -> None:
    """Raise InputError, under the key `where`, if the model takes none of the data's possible `kinds`."""
    if not set(kinds) & set(preset.model.accepts):
        able = [other.name for other in registry.presets() if set(kinds) & set(other.model.accepts)]
        kind = " or ".join(kinds)
        raise InputError(f"{where}: {preset.name} cannot take {kind} data. These can: {', '.join(able)}.")


def check_extras(preset: registry.Preset, extras: Sequence[Extra], where: str) -> None:
    """Raise InputError, under the key `where`, if the model needs a column that is not among `extras`."""
    for extra in preset.model.needs:
        if extra not in extras:
            raise InputError(
                f"{where}: {preset.name} needs a {extra} for each row. Set the corpus's {EXTRA_KEYS[extra]}."
            )


def check_parents(preset: registry.Preset, options: Options, given: Mapping[str, type], where: str) -> None:
    """Raise InputError unless the model can build on `given`, the class behind each parent key."""
    wanted = preset.model.parents(options)
    for key in PARENT_KEYS:
        if key in given and key not in wanted:
            able = [p.name for p in registry.presets() if key in p.model.parents(p.default_options())]
            raise InputError(f"{where}.{key}: {preset.name} takes no {key}. These do: {', '.join(able)}.")
        if key not in wanted or (key not in given and not wanted[key].required):
            continue
        capability = wanted[key].capability
        if key not in given or not issubclass(given[key], capability):
            able = [other.name for other in registry.presets() if issubclass(other.model, capability)]
            raise InputError(
                f"{where}.{key}: {preset.name} needs a trained model, one of: {', '.join(able)}."
            )
