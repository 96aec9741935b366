"""Tiny corpora built without files, and a quick fit of any registered model."""

import numpy as np
import torch

import reprlab
from reprlab.data.corpus import Corpus, Split
from reprlab.data.schema import Schema
from reprlab.files import hash_path
from reprlab.models import registry
from tests.models import outside
from tests.samples import themed_rows

# Applied to every model that has the option.
SHRUNK = {"epochs": 2, "min_steps": 0, "joint_epochs": 2, "batch_size": 32, "device": "cpu"}
# What one model needs beyond that. Subsampling would leave little of so small a vocabulary.
EXTRA_OPTIONS = {name: {"subsample": 0} for name in ("cbow", "skipgram", "doc2vec")}
EXTRA_OPTIONS["fusion"] = {"views": ["ngrams", {"model": "lsa", "hidden": 3}]}
FILES = {
    "ensemble": (
        "views",
        lambda: {
            "encoder": {"model": "sentence_encoder", "encoder": str(outside.encoder_folder())},
            "words": "ngrams",
        },
    ),
    "pretrained": ("source", outside.vectors_file),
    "sentence_encoder": ("encoder", outside.encoder_folder),
}


def split_of(items, labels=None, texts=None, extras=None):
    """`labels` maps a column to each row's list of labels."""
    table = {"id": [str(row) for row in range(len(items))], "text": texts or [""] * len(items)}
    table |= {f"label:{column}": rows for column, rows in (labels or {}).items()}
    return Split(items, table | (extras or {}), tuple(labels or ()), tuple(extras or ()))


def text_corpus(train, validation=(), test=(), *, vocabulary=None, columns=("label",), counts="raw"):
    """A row is a text, or a text and a list of labels for each column."""
    parts = [[(row,) if isinstance(row, str) else row for row in rows] for rows in (train, validation, test)]
    vocabulary = vocabulary or sorted({word for row in parts[0] for word in row[0].split()})
    schema = Schema("text", list(vocabulary), "whitespace", counts)
    columns = columns[: len(parts[0][0]) - 1]

    def split(rows):
        texts = [row[0] for row in rows]
        labels = {column: [row[place] for row in rows] for place, column in enumerate(columns, 1)}
        return split_of(schema.prepare(texts), labels, texts)

    return Corpus(schema, *map(split, parts))


def with_extras(corpus, needs):
    """The same texts, with made-up extras. A text without a partner is paired with itself."""

    def branching(text, labels):
        label, tree = (labels or ["_"])[0], ""
        for word in text.split() or ["?"]:
            tree = f"({label} {tree} ({label} {word}))" if tree else f"({label} {word})"
        return tree

    needs = (*needs, "grade") if "query" in needs else needs

    def extend(split):
        rows = np.arange(len(split) + len(split) % 2 * ("score" in needs)).clip(max=len(split) - 1)
        texts, labels = ([column[row] for row in rows] for column in (split.texts, split.labels()))
        extras = {
            "score": [
                1.0 + 4 * (labels[row] == labels[row ^ 1]) + row // 2 % 2 for row in range(len(rows) // 2 * 2)
            ],
            "time": [2000.0 + row % 3 for row in rows],
            "tree": list(map(branching, texts, labels)),
            "query": [
                texts[labels.index(own, row + 1)] if own in labels[row + 1 :] else texts[row]
                for row, own in enumerate(labels)
            ],
            "grade": [1.0] * len(rows),
        }
        columns = {"label": labels} if split.label_columns else None
        return split_of(split.items[rows], columns, texts, {name: extras[name] for name in needs})

    missing = set(needs) - set(corpus.train.extras)
    return Corpus(corpus.schema, *map(extend, corpus.splits.values())) if missing else corpus


def themed(count, seed):
    return [(text, [label]) for _, text, label in themed_rows(count, seed)]


def themed_corpus(**keywords):
    return text_corpus(themed(90, 0), themed(30, 1), themed(30, 2), **keywords)


def matrix_corpus(kind, train, validation=None, test=None, *, shape=None):
    def split(matrix):
        matrix = np.asarray(train[:0] if matrix is None else matrix, np.float32)
        return split_of(matrix, {"label": [["on" if row[0] > 0.5 else "off"] for row in matrix]})

    return Corpus(Schema(kind, shape=shape or [train.shape[1]]), *map(split, (train, validation, test)))


def corpus_of_kind(kind):
    if kind == "text":
        return themed_corpus()
    uniform = np.random.default_rng(0).random((96, 64))
    values = {"binary": uniform.round(), "unit": uniform, "real": 4 * uniform - 2}[kind]
    return matrix_corpus(kind, *np.split(values, [64, 80]), shape=[8, 8])


def small_options(name):
    defaults = registry.find(name).default_options()
    fields = type(defaults).model_fields
    options = {key: value for key, value in SHRUNK.items() if key in fields}
    if "hidden" in fields:
        hidden = getattr(defaults, "hidden", None)
        options["hidden"] = [6] * len(hidden) if isinstance(hidden, list) else 6
    if name in FILES:
        key, make = FILES[name]
        options[key] = make()
    return options | EXTRA_OPTIONS.get(name, {})


def parents_of(name):
    preset = registry.find(name)
    return preset.model.parents(preset.default_options())


def fit_parent(parent, corpus):
    """The first model that can play the part and needs no parent of its own."""
    return next(
        fit_small(preset.name, corpus)
        for preset in registry.presets()
        if issubclass(preset.model, parent.capability)
        and preset.model.encodes == "anything"
        and corpus.schema.kind in preset.model.accepts
        and not any(other.required for other in parents_of(preset.name).values())
    )


def fit_small(name, corpus, **options):
    needed = {key: parent for key, parent in parents_of(name).items() if parent.required}
    parents = {key: fit_parent(parent, corpus) for key, parent in needed.items() if key not in options}
    corpus = with_extras(corpus, registry.find(name).model.needs)
    return reprlab.fit(name, corpus, **small_options(name) | parents | options)


def same_weights(first, second):
    ours, theirs = first.state(), second.state()
    carried = (
        [hash_path(folder) for part in own.family() for folder in part.folders.values()]
        for own in (first, second)
    )
    same_arrays = ours.keys() == theirs.keys() and all(np.array_equal(ours[key], theirs[key]) for key in ours)
    return same_arrays and next(carried) == next(carried)


def randomized(network, scale=0.7):
    """In float64 with no parameter near zero, so that a term left out of a formula shows."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in network.double().parameters():
            parameter.copy_(scale * torch.randn(parameter.shape, generator=generator))
    return network


def gradient(loss, network):
    found = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True, retain_graph=True)
    return torch.cat([part.flatten() for part in found])
