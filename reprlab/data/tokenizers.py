"""Tokenisers by name: the built-in ones, or a user's function."""

from collections.abc import Callable, Iterable

from reprlab import user_code
from reprlab.data.words import BUILT_IN
from reprlab.errors import InputError, suggest

MAX_DOCUMENT_CHARACTERS = 10_000_000


def check_name(name: str) -> str:
    """Return `name`, or raise InputError unless it names a built-in tokeniser or the user's code."""
    if name not in BUILT_IN and not user_code.is_reference(name):
        raise InputError(
            f"no tokeniser {name!r}. {suggest(name, BUILT_IN)} Your own is named file.py:function."
        )
    return name


def find_tokenizer(name: str, *, trusted: bool) -> Callable[[str], list[str]]:
    """Return the tokeniser called `name`. Unless `trusted`, no new code of the user's is run."""
    if check_name(name) in BUILT_IN:
        return BUILT_IN[name]
    function = user_code.resolve(name, trusted=trusted)

    def checked(text: str) -> list[str]:
        result = function(text)
        words = list(result) if isinstance(result, Iterable) and not isinstance(result, str) else None
        if words is None or not all(isinstance(word, str) for word in words):
            raise InputError(f"tokenizer: {name} must return a list of strings, but returned {result!r:.80}.")
        return words

    return checked


def check_size(text: str, where: str) -> None:
    """Raise InputError if `text` is longer than a document may be."""
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"{where}: the document is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. Split it."
        )
