"""Lines of text from a file, with errors that name the place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reprlab.data.tokenizers import MAX_DOCUMENT_CHARACTERS
from reprlab.errors import InputError

# A line holds a document, escaped, and its other fields.
MAX_LINE_CHARACTERS = 8 * MAX_DOCUMENT_CHARACTERS
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Input:
    """A local file or folder, and the name by which the user knows it."""

    path: Path
    name: str
    encoding: str = "utf-8"

    def __str__(self) -> str:
        return self.name

    def below(self, path: Path) -> "Input":
        """Return the input for a `path` inside this folder."""
        return Input(path, f"{self.name.rstrip('/')}/{path.relative_to(self.path).as_posix()}", self.encoding)

    def lines(self) -> Iterator[str]:
        """Yield each line with its end, which is always a line feed. A NUL is read as a space."""
        number = 0
        try:
            with self.path.open(encoding=self.encoding, errors="surrogateescape") as stream:
                while line := stream.readline(MAX_LINE_CHARACTERS + 1):
                    number += 1
                    # In UTF-16, every other byte of a header is a NUL. A pasted log has a stray one.
                    if number == 1 and 4 * line.count("\0") > len(line):
                        raise self._not_text(number, " (many are NUL)")
                    if not line.isascii() and _UNDECODED.search(line):
                        raise self._not_text(number)
                    if len(line) > MAX_LINE_CHARACTERS:
                        limit = f"{MAX_DOCUMENT_CHARACTERS:,} characters"
                        raise InputError(f"{self}, line {number}: the document is over the limit of {limit}.")
                    yield line.lstrip("\ufeff").replace("\0", " ")
        except UnicodeError:
            raise self._not_text(number + 1) from None
        except OSError as error:
            raise InputError(f"{self} cannot be read: {error.strerror}.") from None

    def _not_text(self, line: int, detail: str = "") -> InputError:
        return InputError(
            f"{self}, line {line}: these bytes are not {self.encoding} text{detail}. "
            "Save the file as UTF-8, or set `encoding` to what it is, such as cp1252, latin-1 or utf-16."
        )


def read_words(file: Input) -> list[str]:
    """Return the words of a file that has one on each line."""
    return [word for line in file.lines() if (word := line.strip())]
