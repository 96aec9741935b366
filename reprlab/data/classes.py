"""The classes that a user names, each with an optional description."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from reprlab.data.cells import Wanted, cell_text
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.readers.formats import format_of, table_records
from reprlab.data.readers.rows import one_spelling
from reprlab.data.readers.streams import Input
from reprlab.data.words import normalise
from reprlab.errors import InputError

_NAME_COLUMNS = ("name", "class", "label")


def read_classes(options: CorpusOptions, inputs: Mapping[str, Input]) -> dict[str, str]:
    """Return each class's description, which may be empty, by its name."""
    given: Any = options.classes
    if given is None:
        return {}
    if "classes" in inputs:
        pairs = _in_file(inputs["classes"])
    else:
        pairs = given.items() if isinstance(given, dict) else ((name, "") for name in given)
    descriptions, seen = dict[str, str](), dict[str, str]()
    for typed, description in pairs:
        spelled = one_spelling(typed, "classes")
        if name := options.label_map.get(spelled, spelled):
            # A class that is listed again, as a merged theme is, has both descriptions.
            name = seen.setdefault(normalise(name) if len(name) > 1 else name, name)
            descriptions[name] = ", ".join(
                filter(None, [descriptions.get(name), cell_text(description, "classes")])
            )
    if not descriptions:
        raise InputError("classes: there is none. Name them, or leave the key out.")
    return descriptions


def _in_file(file: Input) -> Iterable[tuple[Any, Any]]:
    """Return the name and the description of each class in a file.

    A table has a column of names. A list has a line for each class, as `name` or `name: description`.
    """
    plain = CorpusOptions.parse({"source": file.name}, "classes")
    if (kind := format_of(file, plain)) == "lines":
        return [(*re.split(r"\t|:\s", line.strip(), maxsplit=1), "")[:2] for line in file.lines()]  # type: ignore[misc]
    problems = []
    for name in _NAME_COLUMNS:
        try:
            rows = table_records(file, kind, Wanted((name,), ("description",)), plain)
            return [(row.get(name), row.get("description")) for _, row in rows]
        except InputError as error:
            problems.append(str(error))
    cause = next((text for text in problems if "no column" not in text), None)
    raise InputError(
        cause or f"{problems[0]} A table of classes has a column `name`, and may have `description`."
    )
