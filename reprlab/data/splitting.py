"""Decide which rows of a corpus belong together, and which split each goes to."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from reprlab.data.copies import copy_groups, digest, joined, numbered, wording
from reprlab.data.corpus import CORRECTED, GROUP, LABEL_PREFIX, TRAINING_MARKS
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.readers.rows import Rows
from reprlab.data.splits import Draw, group_keys, members
from reprlab.errors import InputError


def split_texts(rows: Rows, options: CorpusOptions) -> dict[str, np.ndarray]:
    """Return the row numbers of each split, and add the column of each row's group to `rows`."""
    texts = rows.columns["text"]
    if "query" in options.extras:
        by_split = _split_queries(rows, options)
        # Where documents are classified too, those that test the classifier must stay unseen.
        return by_split if rows.label_columns else _with_every_document(rows, by_split)
    if options.score:  # both texts of a pair stand for the whole pair, which counts once
        pairs = [" ".join(sorted((text, texts[row ^ 1]))) for row, text in enumerate(texts)]
        draw = _draw(rows, options, copy_groups(pairs), map(wording, pairs), np.arange(len(texts)) % 2)
    elif rows.vocabulary:  # files of word ids have lost the rare words that tell two texts apart
        contents = _made_distinct(texts)
        draw = _draw(rows, options, numbered(contents), contents, np.ones(len(texts)))
    else:
        # People correct what a model found hard, so held-out rows that they added would be no fair sample.
        counts = ~np.isin(rows.columns.get(CORRECTED, [""] * len(texts)), TRAINING_MARKS)
        draw = _draw(rows, options, copy_groups(texts), map(wording, texts), counts.astype(float))
    return members(draw.assign(rows.splits, options.split_sizes, options.split_seed))


def split_examples(rows: Rows, examples: np.ndarray, options: CorpusOptions) -> dict[str, np.ndarray]:
    """Split rows of numbers as `split_texts` does texts. Only equal rows are copies."""
    contents = [str(digest(example.tobytes())) for example in examples]
    # Bits repeat by chance, and a model of them has to learn how often. So there each row stands alone.
    if ((examples == 0) | (examples == 1)).all():
        contents = _made_distinct(contents)
    draw = _draw(rows, options, numbered(contents), contents, np.ones(len(contents)))
    return members(draw.assign(rows.splits, options.split_sizes, options.split_seed))


def _made_distinct(contents: list[str]) -> list[str]:
    """Number the repeats of each content, so that each row is drawn by itself."""
    seen, distinct = Counter[str](), []
    for content in contents:
        seen[content] += 1
        distinct.append(f"{content} {seen[content]}")
    return distinct


def _split_queries(rows: Rows, options: CorpusOptions) -> dict[str, np.ndarray]:
    """Draw whole queries, each of which counts once. A document that answers none is not drawn."""
    queries, given, sizes = rows.columns["query"], np.array(rows.splits, object), options.split_sizes
    is_asked = np.array(list(map(bool, queries)))
    if not is_asked.any():
        raise InputError("query: no row has one.")
    copies = numbered(np.where(is_asked, copy_groups(queries), -1 - np.arange(len(queries))).tolist())
    if rows.label_columns:  # its documents are classified too, so they must not repeat either
        copies = joined(copies, copy_groups(rows.columns["text"]))
    counts = np.zeros(len(queries))
    counts[np.unique(numbered(zip(given, queries, strict=True)), return_index=True)[1]] = 1
    contents = (wording(query or text) for query, text in zip(queries, rows.columns["text"], strict=True))
    draw = _draw(rows, options, copies, contents, counts * is_asked)
    if set(given[is_asked]) == {"test"} and sizes["validation"]:
        # Runs are ranked on validation, and most of BEIR's sets judge test queries alone.
        halves = draw.assign(["train"] * len(given), {"test": 0.5, "validation": 0}, options.split_seed)
        return members(np.where(is_asked & (halves == "train"), "validation", given))
    return members(draw.assign(given.tolist(), sizes, options.split_seed))


def _with_every_document(rows: Rows, by_split: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Give training a row, with no query, for each document that it lacks. Only judgements are held out."""
    texts, start = rows.columns["text"], len(rows.splits)
    firsts = {text: row for row, text in reversed(list(enumerate(texts)))}
    lacking = sorted(firsts[text] for text in firsts.keys() - {texts[row] for row in by_split["train"]})
    groups = max(rows.columns[GROUP]) + 1 + np.arange(len(lacking))
    new_cells: dict[str, list] = {
        "query": [""] * len(lacking),
        "grade": [0.0] * len(lacking),
        GROUP: groups.tolist(),
    }
    for name, column in rows.columns.items():
        column += new_cells[name] if name in new_cells else [column[row] for row in lacking]
    return by_split | {"train": np.concatenate([by_split["train"], start + np.arange(len(lacking))])}


def _draw(
    rows: Rows, options: CorpusOptions, copies: np.ndarray, contents: Iterable[str], counts: np.ndarray
) -> Draw:
    """Join the `copies` with the user's own groups. `contents` gives what each row's lot is drawn from."""
    rows.settle_labels()
    named: Sequence[str] = rows.columns.get(GROUP) or [""] * len(copies)
    groups = joined(copies, numbered(named)) if options.group else copies
    # A name comes before any text, since a group keeps it whatever rows are added. An added row comes last.
    marks = rows.columns.get(CORRECTED) or [""] * len(copies)
    keyed = (
        (digest(name or content), (0 if name else len(content)) + ((mark in TRAINING_MARKS) << 40))
        for name, content, mark in zip(named, contents, marks, strict=True)
    )
    hashes, lengths = np.fromiter(keyed, np.dtype((np.uint64, 2)), len(copies)).T
    rows.columns[GROUP] = groups.tolist()
    labels = [rows.columns[LABEL_PREFIX + column] for column in rows.label_columns]
    times = np.array(rows.times) if options.holds_out_latest else None
    return Draw(groups, group_keys(groups, hashes, lengths), counts, labels, times)
