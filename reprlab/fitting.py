"""Train a model by name, and read its topics."""

from pathlib import Path
from typing import Any

import numpy as np

from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.loading import load
from reprlab.models.base import Context, Model
from reprlab.models.building import MAX_SEED, fit_in_context
from reprlab.topics.reading import read_topics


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
        corpus: From `reprlab.read_corpus`. Only `probe`, the router, sees its test split, and only one
            that was drawn. `evaluate` scores a router by a fit that has not.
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
    trained = fit_in_context(model, corpus, options, Context(int(seed), prior, init_from))
    trained.readout = read_topics(trained, corpus)
    return trained
