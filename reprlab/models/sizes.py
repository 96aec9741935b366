"""Refuse options whose weights could never fit in this machine's memory, before anything is allocated."""

import os
from itertools import pairwise

from reprlab.errors import InputError
from reprlab.models import registry
from reprlab.options import Options

# The options that give an array its width, in any model that has them.
WIDTH_KEYS = (
    "hidden", "latent", "word_width", "state_width", "outputs", "channels", "components", "layers", "window",
    "negative", "cuts", "chains", "masks", "kernel",
)  # fmt: skip
# Only these multiply the input's width. A weight has a gradient and two moments beside it.
_ON_THE_INPUT, _BYTES_EACH = ("hidden", "word_width"), 16
_LARGEST = 1_000_000


def check_size(preset: registry.Preset, options: Options, inputs: int, where: str) -> None:
    """Raise InputError, under the key `where`, if a model with these `options` and `inputs` cannot fit."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 1 << 40
    for key in set(WIDTH_KEYS) - set(preset.model.traits.limited_by_data):
        value = getattr(options, key, None)
        widths = [width for width in (value if isinstance(value, list) else [value]) if type(width) is int]
        needed = _BYTES_EACH * sum(
            a * b for a, b in pairwise([inputs if key in _ON_THE_INPUT else 1, *widths])
        )
        if needed > memory:
            raise InputError(
                f"{where}.{key}: {value} needs about {needed / 1e9:,.0f} GB, and this machine "
                f"has {memory / 1e9:.0f}."
            )
        if max(widths, default=0) > _LARGEST:
            raise InputError(f"{where}.{key}: {value} is over the limit of {_LARGEST:,}.")
    for name, inner in preset.model.inner_models(options):
        check_size(registry.find(name), inner, inputs, f"{where}.{name}")
