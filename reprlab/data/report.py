"""The data report: what was read, what was left out, and what may flatter a score."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import chain, compress
from typing import Any

import numpy as np

from reprlab.data.corpus import Split
from reprlab.data.packed import Packed
from reprlab.data.words import normalise
from reprlab.terminal import plain

EXAMPLES = 20
THIN_ROWS, THIN_ROWS_PER_CLASS = 50, 3


def listing(names: Iterable[str]) -> dict[str, Any]:
    listed = list(names)
    return {"count": len(listed), "examples": listed[:EXAMPLES]}


def describe(
    splits: Mapping[str, Split], dropped: Mapping[str, list[str]], unknown_rates: Mapping[str, float]
) -> dict[str, Any]:
    train = splits["train"]
    described: dict[str, dict[str, Any]] = {name: {"rows": len(split)} for name, split in splits.items()}
    seen, seen_words = set(_contents(train)), set(_bags(train))
    for name, split in splits.items():
        if not len(split):
            continue
        ids = split.ids
        if isinstance(split.items, Packed):
            lengths = split.items.lengths
            described[name] |= {
                "tokens": int(lengths.sum()),
                "length": {
                    "min": int(lengths.min()),
                    "median": float(np.median(lengths)),
                    "max": int(lengths.max()),
                },
                "unknown_word_rate": round(unknown_rates[name], 6),
                "no_known_words": listing(ids[row] for row in np.flatnonzero(lengths == 0)),
            }
        uses = Counter(ids)
        described[name]["repeated_ids"] = listing(id_ for id_ in ids if uses[id_] > 1)
        if name != "train":
            repeats = [content in seen for content in _contents(split)]
            alike = (
                bag in seen_words and not repeat for bag, repeat in zip(_bags(split), repeats, strict=False)
            )
            described[name]["also_in_train"] = listing(compress(ids, repeats))
            described[name]["same_words_in_train"] = listing(compress(ids, alike))
    return {
        "splits": described,
        "dropped": {reason: listing(rows) for reason, rows in dropped.items()},
        "labels": {column: _describe_labels(splits, column) for column in train.label_columns},
    }


def _contents(split: Split) -> Iterable[Hashable]:
    """Equal for two examples that are the same, case and spacing aside."""
    if isinstance(split.items, Packed):
        return (hash(" ".join(normalise(text).split())) for text in split.texts)
    return (hash(row.tobytes()) for row in split.items)


def _bags(split: Split) -> Iterable[Hashable]:
    """Equal for two texts that a model of words cannot tell apart, word order aside."""
    documents: Iterable[np.ndarray] = split.items if isinstance(split.items, Packed) else []
    return (hash(np.sort(words).tobytes()) if len(words) else object() for words in documents)


def _describe_labels(splits: Mapping[str, Split], column: str) -> dict[str, Any]:
    labels = {name: split.labels(column) for name, split in splits.items()}
    sizes = {name: Counter(chain.from_iterable(rows)) for name, rows in labels.items()}
    total = sum(sizes.values(), Counter[str]())
    classes = sorted(total, key=lambda label: (-sizes["train"][label], -total[label], label))
    spellings = defaultdict(list)
    for label in classes:
        spellings[label.casefold()].append(label)
    return {
        "several_per_row": any(len(row) > 1 for rows in labels.values() for row in rows),
        "unlabelled": {name: sum(not row for row in rows) for name, rows in labels.items()},
        "class_sizes": {label: {name: sizes[name][label] for name in splits} for label in classes},
        "not_in_train": [label for label in classes if not sizes["train"][label]],
        "single_member": [label for label in classes if total[label] == 1],
        "differ_only_in_case": [group for group in spellings.values() if len(group) > 1],
    }


def render(report: Mapping[str, Any]) -> str:
    """The report as plain text."""

    def some(names: Iterable[Any]) -> str:
        listed = [str(name) for name in names]
        return ", ".join(listed[:5]) + (", ..." if len(listed) > 5 else "")

    lines = [f"{'split':<11}{'rows':>9}{'tokens':>12}{'length min/median/max':>24}{'unknown words':>15}"]
    notes = [
        f"Dropped {rows['count']:,} for {reason}: {some(rows['examples'])}"
        for reason, rows in report["dropped"].items()
    ]
    for name, split in report["splits"].items():
        lines.append(f"{name:<11}{split['rows']:>9,}")
        if "tokens" in split:
            lengths = "{min}/{median:g}/{max}".format(**split["length"])
            lines[-1] += f"{split['tokens']:>12,}{lengths:>24}{split['unknown_word_rate']:>15.1%}"
        for key, what in (
            ("no_known_words", "have no known word (kept)"),
            ("repeated_ids", "share their id with another"),
            ("also_in_train", "also occur in train"),
            ("same_words_in_train", "differ from every training row, but have the known words of one"),
        ):
            if split.get(key, {}).get("count"):
                notes.append(
                    f"{split[key]['count']:,} {name} rows {what}; ids {some(split[key]['examples'])}"
                )
    for column, labels in report["labels"].items():
        sizes = [f"{label} {size['train']:,}" for label, size in labels["class_sizes"].items()]
        shown = sizes if len(sizes) <= 12 else [*sizes[:8], "...", *sizes[-3:]]
        several = ", several per row" if labels["several_per_row"] else ""
        lines.append(f"{column}: {len(sizes)} classes{several}, with these training rows: {', '.join(shown)}")
        held_out = report["splits"]["validation"]["rows"] - labels["unlabelled"]["validation"]
        if (
            len(sizes) >= 100
            and len(labels["single_member"]) > 0.9 * len(sizes) > 0.8 * report["splits"]["train"]["rows"]
        ):
            notes.append(f"Warning: nearly every row has its own {column}, as with ids, so it is not scored.")
        elif sizes and held_out < max(THIN_ROWS, THIN_ROWS_PER_CLASS * len(sizes)):
            notes.append(
                f"Warning: {held_out:,} labelled validation rows for {len(sizes):,} classes are "
                "too few to rank runs "
                "on with any certainty. Raise validation_size, or label more rows."
            )
        if unlabelled := sum(labels["unlabelled"].values()):
            notes.append(f"{unlabelled:,} rows have no {column} (kept, and left out of scores that need one)")
        for key in ("not_in_train", "single_member", "differ_only_in_case"):
            if labels[key]:
                notes.append(f"Classes, {key.replace('_', ' ')}: {some(labels[key])}")
    return plain("\n".join(lines + notes))
