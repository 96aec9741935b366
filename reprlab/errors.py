"""The errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, an option or an argument is wrong."""


class TrainingError(InputError):
    """The options are valid, but training with them diverged."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """Return a sentence that names the one of `valid` nearest to `name`, or lists them if none is near."""
    names = list(valid)
    folded = {other.casefold(): other for other in names}
    if nearest := get_close_matches(str(name).casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    if not names:
        return "There is none to choose from."
    return f"Choose from: {', '.join(name[:40] for name in names[:50])}."
