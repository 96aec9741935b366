"""A corpus that is not text: rows of numbers, or grey images."""

import math
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from reprlab.data import report
from reprlab.data.cells import Wanted
from reprlab.data.corpus import GROUP, Corpus, Split
from reprlab.data.corpus_options import WHOLE, CorpusOptions
from reprlab.data.readers import archives, matrices
from reprlab.data.readers.extras import group_name
from reprlab.data.readers.formats import LABEL, Document
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.streams import Input
from reprlab.data.schema import Kind, Schema
from reprlab.data.splits import split_named
from reprlab.data.splitting import split_examples
from reprlab.errors import InputError


def build_numeric(options: CorpusOptions, inputs: Mapping[str, Input]) -> Corpus:
    """Return the corpus that `options` describes, read from the files in `inputs` and split."""
    examples, rows = read_examples(options, inputs)
    if "train" not in rows.splits:
        raise InputError(f"{next(iter(options.source.values()))} has no training rows.")
    shape = options.shape or list(examples.shape[1:])
    if math.prod(shape) != examples[0].size:
        raise InputError(f"shape: {shape} does not fit rows of {examples[0].size} numbers.")
    members = split_examples(rows, examples, options)
    items = {name: examples.reshape(len(examples), -1)[chosen] for name, chosen in members.items()}
    kind = _kind(items, options)
    splits = {name: Split(items[name], rows.table(members[name]), rows.label_columns) for name in items}
    corpus = Corpus(Schema(kind, shape=shape), splits["train"], splits["validation"], splits["test"])
    return report.described(corpus, rows, options, {})


def read_examples(options: CorpusOptions, inputs: Mapping[str, Input]) -> tuple[np.ndarray, Rows]:
    """Return the examples of all source files end to end, and their ids, splits and labels.

    `inputs` holds each file that `options` names, under a key such as `source.train` or `label_file.train`.
    """
    parts: list[np.ndarray] = []
    rows = Rows(options.label_separator, options.label_map)
    with tempfile.TemporaryDirectory() as scratch:
        for split in options.source:
            file = archives.decompressed(inputs[f"source.{split}"], Path(scratch))
            examples, columns = _read_file(file, options)
            if parts and examples.shape[1:] != parts[0].shape[1:]:
                raise InputError(f"{file} has rows of shape {examples.shape[1:]}, not {parts[0].shape[1:]}.")
            parts.append(examples)
            labels = {name: columns[name] for name in options.label}
            if options.label_file:
                label_file = archives.decompressed(inputs[f"label_file.{split}"], Path(scratch))
                labels = {LABEL: _read_labels(label_file, options)}
                if len(labels[LABEL]) != len(examples):
                    raise InputError(
                        f"{file} has {len(examples)} rows, but {label_file} has {len(labels[LABEL])} labels."
                    )
            ids, splits = columns.get(options.id_column), columns.get(options.split_column)
            if options.group:
                rows.columns[GROUP] += map(group_name, columns[options.group])
            for row in range(len(examples)):
                where = f"{file}, example {row + 1}"
                rows.columns["id"].append(Document(where, "", id=ids and ids[row]).id_in(split, row + 1))
                rows.splits.append(
                    split if split != WHOLE else split_named(splits[row]) if splits else "train"
                )
                rows.add_labels(where, {name: values[row] for name, values in labels.items()})
    return np.concatenate(parts), rows


def _read_file(file: Input, options: CorpusOptions) -> tuple[np.ndarray, dict[str, list[str]]]:
    if file.path.is_dir():
        raise InputError(f"{file} is a folder. For numbers, name each file in `source`.")
    columns: dict[str, list[str]] = {}
    if options.format != "idx" and file.path.suffix.lower() != ".npy":
        stored, columns = matrices.read_text(file, options.separator, Wanted(*options.columns()))
    elif options.label:
        raise InputError(f"label: {file} has no columns. Use label_file.")
    elif options.group:
        raise InputError(f"group: {file} has no columns.")
    else:
        stored = matrices.read_idx(file) if options.format == "idx" else matrices.read_npy(file)
    if stored.ndim not in (2, 3) or not stored.size or stored.dtype.kind not in "biuf":
        raise InputError(
            f"{file} holds {stored.dtype} of shape {stored.shape}, not rows or images of numbers."
        )
    # The bytes of an IDX file are grey levels.
    scale = 255 if options.format == "idx" and stored.dtype == np.uint8 else 1
    examples = stored.astype(np.float32) / scale
    if not (finite := np.isfinite(examples).reshape(len(examples), -1).all(axis=1)).all():
        raise InputError(f"{file}, example {finite.argmin() + 1}: a value is missing or not finite.")
    return examples, columns


def _read_labels(file: Input, options: CorpusOptions) -> list[str]:
    if file.path.suffix.lower() == ".npy":
        return matrices.read_npy(file).tolist()
    if options.format == "idx" and "idx" in file.name:
        return matrices.read_idx(file).tolist()
    return "".join(file.lines()).rstrip().split("\n")


def _kind(items: dict[str, np.ndarray], options: CorpusOptions) -> Kind:
    """Return the kind of values in `items`. Check each split against it, and binarise in place if asked."""
    fits = {
        "binary": lambda values: ((values == 0) | (values == 1)).all(),
        "unit": lambda values: ((values >= 0) & (values <= 1)).all(),
        "real": lambda values: True,
    }
    kinds: tuple[Kind, ...] = ("unit",) if options.binarize else options.kinds
    kind = next((kind for kind in kinds if fits[kind](items["train"])), kinds[-1])
    for place, (name, values) in enumerate(items.items()):
        if not fits[kind](values):
            wanted = "0 or 1" if kind == "binary" else "from 0 to 1"
            raise InputError(
                f"values: the {name} rows run from {values.min():g} to {values.max():g}, "
                f"and are not all {wanted}. Scale them, or set `values` to unit or real."
            )
        if options.binarize:
            rng = np.random.default_rng([options.split_seed, place])
            values[:] = values > (
                0.5 if options.binarize == "threshold" else rng.random(values.shape, np.float32)
            )
    return "binary" if options.binarize else kind
