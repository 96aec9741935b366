"""Find the texts that hold a word or a phrase, whatever a model makes of it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from reprlab.data.accents import without_accents
from reprlab.data.words import unicode_words


class Wording:
    """The words of `count` texts, which `text` gives by their numbers once they are needed.

    Case and punctuation do not count, and accents count only if they are asked for.
    """

    def __init__(self, count: int, text: Callable[[int], str]) -> None:
        self.count, self.text = count, text

    def holders(self, phrase: str) -> np.ndarray:
        """Return whether each text holds the words of `phrase` in a row."""
        asked = _spaced(phrase)
        texts = self._bare if asked == without_accents(asked) else self._spelled
        return np.array([asked in text for text in texts], bool) & bool(asked.strip())

    @cached_property
    def _spelled(self) -> list[str]:
        return [_spaced(self.text(number)) for number in range(self.count)]

    @cached_property
    def _bare(self) -> list[str]:
        return list(map(without_accents, self._spelled))


def _spaced(text: str) -> str:
    """Return the words of `text`, each between spaces. An apostrophe parts words, so Ada's holds Ada."""
    return " ".join(["", *unicode_words(text), ""]).replace("'", " ")
