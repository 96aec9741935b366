"""Hold the pipeline when an export has lost rows or classes, until they are back or the user accepts that.

The check is part of the plan stage. That always runs, and runs first, so a hold changes no result.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline import ready
from reprlab.errors import InputError
from reprlab.files import hash_json, read_json, read_versioned, write_json
from stages.workspace import HERE, copies_in

if TYPE_CHECKING:
    from reprlab.data.losses import Losses

FORMAT_VERSION = 1
REMEMBERED_NIGHTS = 28
NAMED_CLASSES = 8


class Held(InputError):
    """An export lacks rows or classes. The message says which."""


def check(plans: Mapping[str, Any], *, accept: bool = False) -> None:
    """Compare the exports that these `plans` read with those of the models in use.

    Raise Held if one has lost rows or classes. With `accept`, record that as meant, and retire the classes.
    """
    if HERE.home.resolve() != HERE.root.resolve():  # an experiment in a temporary copy replaces no model
        return
    known, sentences = _record(), list[str]()
    for corpus, setting in ready.corpora().items():
        if not (plan := plans.get(f"tokenize/{corpus}")):
            continue
        recipe = read_json(setting.recipe)
        entry = known.setdefault(corpus, {"falls": [], "arrivals": [], "retired": []})
        export = hash_json([recipe["sources"], _export_files(plan)])
        is_trial = "DVC_EXP_NAME" in os.environ and recipe["options"]["source"] != plan["options"]["source"]
        if entry.get("passed") == export or is_trial:
            continue
        if (losses := _losses(setting, recipe, plan, entry)) is None:
            continue
        if losses and not accept:
            sentences += _described(corpus, losses)
            continue
        gone = (name for column in losses.classes.values() for name, (_, now) in column.items() if not now)
        entry["retired"] = sorted({*entry["retired"], *gone})
        entry["falls"] = [*entry["falls"], round(losses.fall, 4)][-REMEMBERED_NIGHTS:]
        entry["arrivals"] = [*entry["arrivals"], losses.rows_new][-REMEMBERED_NIGHTS:]
        entry["passed"] = export
        write_json(HERE.state("exports.json"), {"format_version": FORMAT_VERSION, "corpora": known})
    if sentences:
        sentences.append(
            "Nothing was trained, and `best` and the champions stay as they are. Run again once the data "
            "is back. If the loss is meant, run `reprlab repro --accept`, which retires the lost classes."
        )
        write_json(HERE.news, {"format_version": 1, "data": [], "promotion": [], "failed": sentences})
        raise Held(" ".join(sentences))


def retired_classes(corpus: str) -> set[str]:
    """Return the classes of a `corpus` whose loss the user has accepted."""
    return set(_record().get(corpus, {}).get("retired", ()))


def _record() -> dict[str, Any]:
    path = HERE.state("exports.json")
    return read_versioned(path, "record of exports", FORMAT_VERSION)["corpora"] if path.exists() else {}


def _export_files(plan: Mapping[str, Any]) -> dict[str, Any]:
    return {key: file for key, file in plan["files"].items() if key.startswith(("source.", "label_file."))}


def _usual(nights: list[float]) -> float:
    """Return the largest value that two `nights` have reached, so that one odd night sets no rule."""
    return sorted([0.0, 0.0, *nights])[-2]


def _losses(
    setting: ready.Setting, recipe: Mapping[str, Any], plan: Mapping[str, Any], history: Mapping[str, Any]
) -> "Losses | None":
    """Return what today's export lacks, or None if it is unchanged or does not compare.

    Both exports are read under today's keys, so that an edit of params.yaml, as of `label_map`, is no loss.
    """
    files = _export_files(plan)
    if all(
        recipe["sources"].get(key) == file["content"]
        if "content" in file
        else recipe["options"]["source"] == plan["options"]["source"]
        for key, file in files.items()
    ):
        return None
    from reprlab.data.build import source_inputs
    from reprlab.data.corpus_options import CorpusOptions
    from reprlab.data.download import fetch
    from reprlab.data.losses import find_losses
    from reprlab.data.readers.layout import read_source

    options = CorpusOptions.parse(plan["options"], f"corpora.{setting.corpus_name}")
    if options.is_numeric or not set(files) <= set(recipe["sources"]) or not setting.raw.is_dir():
        return None
    try:
        before = read_source(options, source_inputs(options, copies_in(setting.raw, files)), {})
    except InputError:  # its columns have changed too, so it is another corpus
        return None
    with tempfile.TemporaryDirectory() as scratch:
        paths = {key: fetch(options.files[key], Path(scratch)) for key in files}
        now = read_source(options, source_inputs(options, paths), {})
    return find_losses(before, now, _usual(history["falls"]), _usual(history["arrivals"]))


def _described(corpus: str, losses: "Losses") -> Iterator[str]:
    yield f"{corpus} is on hold: it has {losses.rows_now:,} rows, and had {losses.rows_before:,}."
    for column, missing in losses.classes.items():
        named = [f"{name} ({now:,} of {before:,} rows left)" for name, (before, now) in missing.items()]
        more = f", and {len(named) - NAMED_CLASSES:,} more" * (len(named) > NAMED_CLASSES)
        yield f"Missing from {column}: {', '.join(named[:NAMED_CLASSES])}{more}."
