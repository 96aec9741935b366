"""Keep each corpus's history of labels: note what `predict` gives, and what the export and corrections say.

A corpus gets a history once it has corrections, or has changed since a model labelled text for it. The plan
stage brings that up to date, and later stages only read it.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline import holding, ready
from reprlab.errors import InputError
from reprlab.files import hash_json, read_json
from stages.workspace import HERE, copies_in

if TYPE_CHECKING:
    from reprlab.data.corpus_options import CorpusOptions
    from reprlab.data.labels.history import History, LabelEntry
    from reprlab.data.readers.streams import Input

# The keys of a corpus that decide which rows and labels its files have.
READING_KEYS = (
    "source", "corrections", "format", "encoding", "separator", "sheet", "header", "quote", "text", "title",
    "label", "levels", "label_separator", "id",
)  # fmt: skip


def note_given(setting: ready.Setting, entries: list["LabelEntry"]) -> bool:
    """Keep the labels that a model has given, in a file of their own, so that no run under way is disturbed.

    Returns:
        Whether they could be written.
    """
    from reprlab.data.labels.history import History

    with suppress(OSError):
        if entries:
            path = setting.workspace.given_labels(setting.corpus_name) / f"{entries[0].batch}.jsonl"
            if not path.exists():
                History(entries).write(path)
        return True
    return False


def update(plans: Mapping[str, Any]) -> bool:
    """Take today's files into the history of each corpus of these `plans`. Return whether any has changed."""
    has_changed = False
    for name in corpus_names(plans) if "DVC_EXP_NAME" not in os.environ else ():
        if _is_due(name, plans[f"tokenize/{name}"]):
            # The corpus's own stage says what is wrong with its files, and stops no other corpus.
            with suppress(InputError), updating(name, plans[f"tokenize/{name}"]):
                has_changed = True
    return has_changed


def corpus_names(plans: Mapping[str, Any]) -> list[str]:
    """Return the names of the corpora that these `plans` are for."""
    return sorted(name.partition("/")[2] for name in plans if name.startswith("tokenize/"))


def path_of(name: str, plan: Mapping[str, Any]) -> Path:
    """Return the file of a corpus's history, which need not exist yet."""
    return Path((plan["options"].get("history") or {}).get("path") or HERE.label_history(name))


@contextmanager
def opened(name: str, plan: Mapping[str, Any]) -> Iterator[tuple["CorpusOptions", dict[str, "Input"]]]:
    """Yield the keys of a corpus with this tokenising `plan`, and today's files."""
    from reprlab.data.build import source_inputs
    from reprlab.data.corpus_options import CorpusOptions
    from reprlab.data.download import fetch

    options = CorpusOptions.parse(plan["options"], f"corpora.{name}")
    if not options.has_plain_texts:
        raise InputError(f"{name} is no corpus of single, plain texts.")
    with tempfile.TemporaryDirectory() as scratch:
        yield (
            options,
            source_inputs(options, {k: fetch(file, Path(scratch)) for k, file in options.files.items()}),
        )


@contextmanager
def updating(name: str, plan: Mapping[str, Any]) -> Iterator["History"]:
    """Yield a corpus's history, brought up to today's files. It is written when the block ends."""
    from reprlab.data.build import read_export
    from reprlab.data.labels.history import History, timestamp
    from reprlab.data.labels.observing import observe

    path, waiting = path_of(name, plan), list(HERE.given_labels(name).glob("*.jsonl"))
    with opened(name, plan) as (options, inputs):
        history = History.read(path) if path.exists() else _first_history(name, options)
        given = (entry for file in waiting for entry in History.read(file).entries)
        history.add_given(sorted(given, key=lambda entry: entry.seen))
        rows, retired = read_export(options, inputs, history), holding.retired_classes(name)
        observe(history, rows, options, inputs, now=timestamp(), by_time=True, retired=retired)
    history.sources = _sources_hash(plan)
    yield history
    history.write(path)
    for file in waiting:
        file.unlink()


def last_forgetting(plan: Mapping[str, Any]) -> float:
    """Return when a row of the corpus with this tokenising `plan` was last forgotten, in seconds, or 0."""
    from datetime import datetime

    from reprlab.data.labels.history import History

    if not plan["options"].get("history"):
        return 0
    times = (entry.seen for entry in History.read(path_of("", plan)).entries if entry.via == "forget")
    return max((datetime.fromisoformat(time).timestamp() for time in times), default=0)


def _sources_hash(plan: Mapping[str, Any]) -> str:
    files = {key: file.get("content") for key, file in plan["files"].items() if key != "history"}
    return hash_json([files, {key: plan["options"].get(key) for key in READING_KEYS}])


def _is_due(name: str, plan: Mapping[str, Any]) -> bool:
    if (path := path_of(name, plan)).exists():
        with path.open(encoding="utf-8") as file:
            return _sources_hash(plan) not in file.readline()
    if plan["options"]["corrections"]:
        return True
    if not any(HERE.given_labels(name).glob("*.jsonl")):
        return False
    setting = ready.corpora().get(name)
    before = read_json(setting.recipe)["sources"] if setting else {}
    return any(file.get("content", before.get(key)) != before.get(key) for key, file in plan["files"].items())


def _first_history(name: str, options: "CorpusOptions") -> "History":
    """Return a history that begins with the export of the models in use, which is older than their labels."""
    from reprlab.data.build import source_inputs
    from reprlab.data.labels.history import History, timestamp
    from reprlab.data.labels.keys import ExportKeys
    from reprlab.data.labels.observing import observe_export
    from reprlab.data.readers.layout import read_source

    history = History()
    if setting := ready.corpora().get(name):
        with suppress(InputError, OSError):  # it had other files or columns
            keys = [key for key in options.files if key.startswith(("source.", "label_file."))]
            rows = read_source(options, source_inputs(options, copies_in(setting.raw, keys)), {})
            observe_export(history, rows, ExportKeys(rows), timestamp())
    return history
