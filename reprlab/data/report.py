"""The data report: what was read, what was left out, and what may flatter a score."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np

from reprlab.data.corpus import GROUP, NO_CLASS, Corpus, Split
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.packed import Packed
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.spellings import Spellings
from reprlab.terminal import plain

EXAMPLES = 20
THIN_ROWS, THIN_ROWS_PER_CLASS = 50, 3


def listing(names: Iterable[str]) -> dict[str, Any]:
    """Return how many `names` there are, and the first few as examples."""
    listed = list(names)
    return {"count": len(listed), "examples": listed[:EXAMPLES]}


def described(
    corpus: Corpus, rows: Rows, options: CorpusOptions, unknown_rates: Mapping[str, float]
) -> Corpus:
    """Return `corpus` with its data report. `rows` is what it was made from, under these `options`."""
    splits, train = corpus.splits, corpus.train
    sizes = np.bincount(rows.columns[GROUP]) // (2 if options.score else 1)
    by_split: dict[str, dict[str, Any]] = {name: {"rows": len(split)} for name, split in splits.items()}
    seen_words = set(_bags(train))
    for name, split in splits.items():
        if not len(split):
            continue
        ids = split.ids
        if isinstance(split.items, Packed):
            lengths = split.items.lengths
            by_split[name] |= {
                "tokens": int(lengths.sum()),
                "length": {
                    "min": int(lengths.min()),
                    "median": float(np.median(lengths)),
                    "max": int(lengths.max()),
                },
                "unknown_word_rate": round(unknown_rates[name], 6),
                "no_known_words": listing(ids[row] for row in np.flatnonzero(lengths == 0)),
            }
        uses = Counter(() if "query" in options.extras else ids)  # a document may answer many queries
        by_split[name]["repeated_ids"] = listing(id_ for id_ in ids if uses[id_] > 1)
        if name != "train" and not corpus.trains_on_every_document:
            repeats = corpus.repeats(name)
            alike = (
                bag in seen_words and not repeat for bag, repeat in zip(_bags(split), repeats, strict=False)
            )
            by_split[name]["also_in_train"] = listing(compress(ids, repeats))
            by_split[name]["same_words_in_train"] = listing(compress(ids, alike))
    report = {
        "splits": by_split,
        "groups": {
            "count": int((sizes > 1).sum()),
            "rows": int(sizes[sizes > 1].sum()),
            "largest": int(sizes.max()),
            "by": "query" if "query" in options.extras else options.group,
        },
        "drawn": [name for name in splits if len(splits[name]) and name not in rows.splits],
        "numbered": len(rows.numbered) == len(rows.splits),
        "cleaning": rows.cleaning,
        **({"corrections": rows.corrections} if rows.corrections else {}),
        "latest_held_out": options.holds_out_latest,
        "dropped": {reason: listing(places) for reason, places in rows.dropped.items()},
        "labels": {
            name: _describe_labels(splits, name, rows.spellings[name]) for name in train.label_columns
        },
    }
    return replace(corpus, report=report)


def cleaning(marked_up: int, before: list[str], after: list[str]) -> dict[str, Any]:
    """Return how many texts lost markup, how many lost boilerplate, and how the commonest of that begins."""
    lost = [
        old[len(new) :] if old.startswith(new) else old
        for old, new in zip(before, after, strict=True)
        if old != new
    ]
    starts = Counter(" ".join(text.split()[:8]) for text in lost).most_common(1)
    return {"markup": marked_up, "boilerplate": len(lost), "example": starts[0][0] if starts else ""}


def _bags(split: Split) -> Iterable[Hashable]:
    """Yield a key for each text, equal for texts with the same known words in any order."""
    documents: Iterable[np.ndarray] = split.items if isinstance(split.items, Packed) else []
    return (hash(np.sort(words).tobytes()) if len(words) else object() for words in documents)


def _describe_labels(splits: Mapping[str, Split], column: str, spellings: Spellings) -> dict[str, Any]:
    labels = {name: split.labels(column) for name, split in splits.items()}
    sizes = {name: Counter(chain.from_iterable(rows)) for name, rows in labels.items()}
    total, train = sum(sizes.values(), Counter[str]()), splits["train"]
    named = train.classes if column == train.label_columns[0] else {}
    total.update(dict.fromkeys(named, 0))
    classes = sorted(total, key=lambda label: (-sizes["train"][label], -total[label], label))
    return {
        "several_per_row": any(len(row) > 1 for rows in labels.values() for row in rows),
        "unlabelled": {name: sum(not row for row in rows) for name, rows in labels.items()},
        "class_sizes": {label: {name: sizes[name][label] for name in splits} for label in classes},
        "not_in_train": [label for label in classes if not sizes["train"][label] and label not in named],
        "not_among_classes": [
            label for label in classes if named and label not in named and label.lower() != NO_CLASS
        ],
        "single_member": [label for label in classes if total[label] == 1],
        "differ_only_in_case": spellings.kept_apart,
        "merged_spellings": spellings.merged,
    }


def render(report: Mapping[str, Any]) -> str:
    """Return the report as plain text."""
    lines = [f"{'split':<11}{'rows':>9}{'tokens':>12}{'length min/median/max':>24}{'unknown words':>15}"]
    for name, split in report["splits"].items():
        lines.append(f"{name:<11}{split['rows']:>9,}")
        if "tokens" in split:
            lengths = "{min}/{median:g}/{max}".format(**split["length"])
            lines[-1] += f"{split['tokens']:>12,}{lengths:>24}{split['unknown_word_rate']:>15.1%}"
    for column, labels in report["labels"].items():
        sizes = [f"{label} {size['train']:,}" for label, size in labels["class_sizes"].items()]
        shown = sizes if len(sizes) <= 12 else [*sizes[:8], "...", *sizes[-3:]]
        several = ", several per row" if labels["several_per_row"] else ""
        lines.append(f"{column}: {len(sizes)} classes{several}, with these training rows: {', '.join(shown)}")
    lines += [*correction_notes(report), *_draw_notes(report), *_row_notes(report)]
    lines += [note for column in report["labels"] for note in _label_notes(report, column)]
    return plain("\n".join(lines))


def _some(names: Iterable[Any]) -> str:
    listed = [str(name) for name in names]
    return ", ".join(listed[:5]) + (", ..." if len(listed) > 5 else "")


def correction_notes(report: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines of a data `report` that are about its corrections."""
    if not (corrections := report.get("corrections")):
        return
    relabelled, added = corrections["relabelled"]["count"], corrections["added"]["count"]
    if relabelled or added or corrections["agreeing"] or corrections["unconfirmed"]:
        yield (
            f"Corrections relabel {relabelled:,} rows and add {added:,}. "
            f"{corrections['agreeing']:,} agree with the corpus, "
            f"and {corrections['unconfirmed']:,} are left out, "
            "because nobody has typed or accepted their label."
        )
    if "precision" in (checks := corrections.get("checks", {})):
        yield (
            f"The live precision is {checks['precision']:.3f} (95% interval {checks['low']:.3f} to "
            f"{checks['high']:.3f}), by the latest {checks['routed']:,} random checks of our labels."
        )
    elif checks.get("checked"):
        yield f"{checks['checked']:,} random rows of live text have been checked, and now test the promise."
    if waiting := checks.get("waiting"):
        yield (
            f"{waiting:,} rows that are marked under `check` have no answer. A file's checks count once "
            "nearly all have one, so type x under `accept` where we were right."
        )
    if returned := corrections.get("returned"):
        yield (
            f"{returned:,} rows of the export have the very label that a model of ours gave them, and "
            "nobody has confirmed it. They count as unlabelled."
        )
    if gone := corrections.get("gone"):
        yield f"{gone:,} corrected rows have left the export, and so have left the corpus."
    if left_out := corrections.get("left_out", {}).get("examples"):
        yield f"These files among the corrections are no tables, and are left out: {_some(left_out)}"
    if conflicts := corrections["conflicts"]["count"]:
        named = "; ".join(corrections["conflicts"]["examples"][:5]) + "; ..." * (conflicts > 5)
        yield f"Warning: corrections disagree on {conflicts:,} rows, and the newer wins: {named}"
    if unmatched := corrections["unmatched"]["count"]:
        places = "; ".join(corrections["unmatched"]["examples"][:5])
        yield f"Warning: {unmatched:,} corrections have no text, and an id that the corpus lacks: {places}"
    if corrections["new_classes"]:
        yield (
            "Warning: only corrections have these classes, so check their spelling: "
            f"{_some(corrections['new_classes'])}"
        )


def _draw_notes(report: Mapping[str, Any]) -> Iterator[str]:
    if not (drawn := " and ".join(report.get("drawn", []))):
        return
    if report["latest_held_out"]:
        yield f"The latest rows are held out for {drawn}. For a random draw, set `draw: random`."
    if (groups := report["groups"])["count"]:
        why = f"repeat each other or share their {groups['by']}" if groups["by"] else "repeat each other"
        yield (
            f"{groups['rows']:,} rows {why}, in {groups['count']:,} groups of up to {groups['largest']:,}. "
            "The draw keeps each group in one split."
        )


def _row_notes(report: Mapping[str, Any]) -> Iterator[str]:
    cleaned = report.get("cleaning", {})
    if cleaned.get("markup"):
        yield f"{cleaned['markup']:,} rows are HTML, and models read only their text."
    if cleaned.get("boilerplate"):
        yield (
            f"{cleaned['boilerplate']:,} rows share a footer or a preamble, such as {cleaned['example']!r}. "
            "Models do not read it; to keep it, set `clean: false`."
        )
    for reason, rows in report["dropped"].items():
        yield f"Dropped {rows['count']:,} for {reason}: {_some(rows['examples'])}"
    for name, split in report["splits"].items():
        for key, what in (
            ("no_known_words", "have no known word (kept)"),
            ("repeated_ids", "share their id with another"),
            ("also_in_train", "repeat a row of an earlier split, so the scores are also given without them"),
            ("same_words_in_train", "differ from every training row, but have the known words of one"),
        ):
            if split.get(key, {}).get("count"):
                yield f"{split[key]['count']:,} {name} rows {what}; ids {_some(split[key]['examples'])}"


def _label_notes(report: Mapping[str, Any], column: str) -> Iterator[str]:
    labels, rows = report["labels"][column], {name: split["rows"] for name, split in report["splits"].items()}
    classes, tested = len(labels["class_sizes"]), rows["test"] - labels["unlabelled"]["test"]
    if sum(labels["unlabelled"].values()) == sum(rows.values()) and classes:
        yield f"No row has a {column}. A router learns from the classes' names, and its accuracy is unknown."
        return
    if classes >= 100 and len(labels["single_member"]) > 0.9 * classes > 0.8 * rows["train"]:
        yield f"Warning: nearly every row has its own {column}, as with ids, so it is not scored."
    elif classes and tested < max(THIN_ROWS, THIN_ROWS_PER_CLASS * classes):
        yield (
            f"Warning: {tested:,} labelled test rows for {classes:,} classes are too few to score runs with "
            "any certainty. Label more rows."
        )
    if unlabelled := sum(labels["unlabelled"].values()):
        yield f"{unlabelled:,} rows have no {column} (kept, and left out of scores that need one)"
    for key in ("not_in_train", "not_among_classes", "single_member"):
        if labels.get(key):
            yield f"Classes, {key.replace('_', ' ')}: {_some(labels[key])}"
    if merged := labels.get("merged_spellings"):
        yield f"Spellings that are read as one class, under the first: {_some(map(' = '.join, merged))}"
    if codes := labels["differ_only_in_case"]:
        yield (
            f"Warning: these classes differ only in case, which seems to be meant, so they stay apart: "
            f"{_some(map(' and '.join, codes))}. To join them, use label_map."
        )
