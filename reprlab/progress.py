"""Progress bars, on standard error and only where someone is watching."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(steps: Iterable[Any] | None, description: str, **settings: Any) -> tqdm:
    """Return a tqdm bar with `settings` over `steps`, labelled `description`. Only a terminal shows it."""
    return tqdm(steps, desc=description, disable=None, leave=False, dynamic_ncols=True, **settings)
