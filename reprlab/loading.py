"""Open a saved model, with its topics."""

from collections.abc import Callable
from pathlib import Path

from reprlab.models.base import Model
from reprlab.models.saved import load_model
from reprlab.topics.readout import restore_readout


def load(
    path: str | Path, *, trust_code: bool = False, tokenizer: Callable[[str], list[str]] | None = None
) -> Model:
    """Open the folder that `Model.save` wrote.

    A model that was trained with a user's own tokeniser or class names that code, and runs it only with
    `trust_code`. A tokeniser that cannot be imported, such as a lambda, is passed again as `tokenizer`.
    """
    return load_model(Path(path), trust_code, tokenizer, restore_readout)
