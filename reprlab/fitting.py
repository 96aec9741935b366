"""Train a model by name. The stages and the Python interface both come through here."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reprlab.data.corpus import EXTRA_KEYS, Corpus
from reprlab.data.schema import Extra, Kind
from reprlab.errors import InputError
from reprlab.loading import load
from reprlab.models import registry
from reprlab.models.base import Context, Model
from reprlab.models.building import train_model
from reprlab.models.capabilities import EncodesNewText, FineTunable, Reading
from reprlab.models.sizes import check_size
from reprlab.options import Options

PARENT_KEYS = ("prior", "init_from")
MAX_SEED = 2**32 - 1


def fit(
    model: str,
    corpus: Corpus,
    *,
    seed: int = 0,
    prior: Model | str | Path | None = None,
    init_from: Model | str | Path | None = None,
    **options: Any,
) -> Model:
    """Train a model on a corpus's training split.

    Args:
        model: A model's name, or `file.py:Class`.
        corpus: From `reprlab.read_corpus`. The model never sees its test split.
        seed: Decides every random draw.
        prior: A trained model whose word vectors it builds on, or the folder of one.
        init_from: A trained model that it starts from or builds on, or the folder of one.
        options: The model's options, as in params.yaml.

    Returns:
        The trained model.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(f"Expected a corpus from reprlab.read_corpus, but got a {type(corpus).__name__}.")
    if not isinstance(seed, int | np.integer) or not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed: expected a whole number from 0 to {MAX_SEED}, not {seed!r}")
    prior, init_from = (load(p) if isinstance(p, str | Path) else p for p in (prior, init_from))
    return fit_in_context(model, corpus, options, Context(int(seed), prior, init_from))


def fit_in_context(name: str, corpus: Corpus, given: Mapping[str, Any], context: Context) -> Model:
    """Like `fit`, with the options as the mapping `given`, and the seed and parents in `context`."""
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
    if (
        source
        and lends_weights
        and not only_read
        and (source.vocabulary, source.schema.shape) != (corpus.vocabulary, corpus.schema.shape)
    ):
        raise InputError(f"{name}.init_from: that model was trained on another vocabulary or shape.")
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
