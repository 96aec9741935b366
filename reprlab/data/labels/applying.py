"""Give each row the newest word of a person, and add the rows that only corrections have."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any

from reprlab.data.cells import prefixes
from reprlab.data.corpus import (
    ADDED,
    CHECKED,
    CORRECTED,
    GROUP,
    LABEL_PREFIX,
    NO_CLASS,
    PICKED,
    REFUSED,
    RELABELLED,
    UNCONFIRMED,
)  # fmt: skip
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.labels.corrections import Correction
from reprlab.data.labels.history import PERSON, History, LabelEntry, Labels, folded
from reprlab.data.labels.keys import TEXT_PREFIX, text_key
from reprlab.data.labels.observing import Observation, after_renames
from reprlab.data.labels.reviews import Reviews
from reprlab.data.readers.extras import group_name
from reprlab.data.readers.formats import LABEL
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.spellings import Spellings
from reprlab.data.report import listing
from reprlab.data.tokenizers import check_size
from reprlab.data.words import normalise

# With fewer labelled rows that no model has picked, the export's refused rows may be held out after all.
FEWEST_UNPICKED = 100


def apply_history(rows: Rows, history: History, today: Observation, options: CorpusOptions) -> dict[str, Any]:
    """Change `rows` as a `history` says, and return the data report's part, or nothing if there is none."""
    size, places = len(rows.splits), dict(today.keys.places)
    unmatched, gone = _add_rows(rows, places, history, today)
    words, echoes = _words(history, places)
    marks = [""] * size + [ADDED] * (len(rows.splits) - size)
    conflicts, new_classes, agreeing = list[str](), list[str](), set[int]()
    for name in rows.label_columns or options.label or [LABEL] * bool(today.statements):
        column = rows.columns.setdefault(LABEL_PREFIX + name, [[] for _ in marks])
        rows.spellings.setdefault(name, Spellings({}, [], []))
        # The export's labels that still stand are in place already.
        said = {row: found for row, found in words[name].items() if not _is_in_export(found[-1][0])}
        known = {*chain.from_iterable(column), *rows.classes}
        classes = _classes((labels for found in said.values() for _, labels in found), known, options)
        stems = {stem for label in known for stem in prefixes(label)} - known
        for row in echoes[name] - set(said):
            column[row], marks[row] = [], UNCONFIRMED
        for row, found in said.items():
            meant = list(dict.fromkeys(filter(None, map(classes.get, found[-1][1]))))
            if len(meant) == 1 and meant[0] in stems:  # a shorter path is no class, and only rules some out
                meant = [label for label in column[row] if meant[0] in prefixes(label)]
            if set(meant) != set(column[row]):
                column[row], marks[row] = meant, marks[row] or RELABELLED
            elif row < size:
                agreeing.add(row)
            new_classes += [label for label in meant if label not in known and label.lower() != NO_CLASS]
            claims = [(labels, today.statements[e].where) for e, labels in found if e in today.statements]
            if len({folded(labels) for labels, _ in claims}) > 1:
                listed = ", then ".join(f"{' | '.join(labels)} ({where})" for labels, where in claims)
                conflicts.append(f"id {rows.columns['id'][row]}: {listed}")
    ids = rows.columns["id"]
    report = {
        RELABELLED: listing(id_ for id_, mark in zip(ids, marks, strict=True) if mark == RELABELLED),
        ADDED: listing(ids[size:]),
        "agreeing": len(agreeing),
        "unconfirmed": today.unconfirmed,
        "returned": marks.count(UNCONFIRMED),
        "gone": len(gone),
        "unmatched": listing(unmatched),
        "left_out": listing(today.left_out),
        "conflicts": listing(conflicts),
        "new_classes": sorted(set(new_classes)),
    }
    reviews = Reviews(history, places, rows.columns["text"])
    _mark_reviewed(marks, reviews.marks(), rows, size)
    if rows.label_columns and (
        checks := reviews.live_precision(first := rows.label_columns[0], rows.columns[LABEL_PREFIX + first])
    ):
        report["checks"] = checks
    if not (options.corrections or any(marks)):  # so that a history which changes nothing retrains nothing
        return {}
    rows.columns[CORRECTED] = marks
    return report


def _add_rows(
    rows: Rows, places: dict[str, int], history: History, today: Observation
) -> tuple[list[str], set[str]]:
    """Add the documents that the export has never had, and their `places`.

    Returns:
        The corrections that name such a document and give no text; and the keys that have left the export.
    """
    exported = {entry.row for entry in history.entries if entry.via == "export"} | history.forgotten
    documents, unmatched, gone = dict[str, Correction](), [], set()
    for entry in filter(today.statements.__contains__, history.entries):
        correction = today.statements[entry]
        for key in (key for key in entry.rows if key not in places):
            if key in exported:
                gone.add(key)
            elif correction.text:
                documents[key] = correction
            else:
                unmatched.append((key, correction.where))
    with_id = {text_key(c.text): key for key, c in documents.items() if not key.startswith(TEXT_PREFIX)}
    # An added row answers no query, and is as late as the export's latest.
    blank = {"query": "", "grade": 0.0, "time": max(rows.columns.get("time") or [0])}
    latest, taken = max(rows.times, default=0.0), set(rows.columns["id"])
    for key, correction in ((key, c) for key, c in documents.items() if key not in with_id):
        check_size(correction.text, correction.where)
        made_up = text_key(correction.text).replace(TEXT_PREFIX, "corrected-")
        taken.add(id_ := correction.id if correction.id and correction.id not in taken else made_up)
        values = blank | {"id": id_, "text": correction.text, GROUP: group_name(correction.group)}
        for name, column in rows.columns.items():
            column.append([] if name.startswith(LABEL_PREFIX) else values[name])
        rows.times += [latest] if rows.times else []
        places[key] = len(rows.splits)
        rows.splits.append("train")
    places |= {text: places[key] for text, key in with_id.items() if text in documents}
    return [where for key, where in unmatched if key not in places], gone


def _words(
    history: History, places: dict[str, int]
) -> tuple[dict[str, dict[int, list[tuple[LabelEntry, Labels]]]], dict[str, set[int]]]:
    """Return, by column, what people say of each row, oldest first; and the rows with a label of ours."""
    words: Any = defaultdict(lambda: defaultdict(list))
    echoes: defaultdict[str, set[int]] = defaultdict(set)
    renames = [(place, entry) for place, entry in enumerate(history.entries) if entry.via == "rename"]
    for place, entry in enumerate(history.entries):
        if entry.via != "export" and (entry.via != "correction" or entry.until):
            continue
        later = (rename for n, rename in renames if n > place and rename.column == entry.column)
        labels = after_renames(entry.labels, later)
        for row in (places[key] for key in entry.rows if key in places):
            if entry.by != PERSON:
                echoes[entry.column].update([row] * (not entry.until))
                continue
            found = words[entry.column].pop(row, [])
            # The export says one thing of a row at a time.
            found = [word for word in found if word[0].via != "export" or entry.via != "export"]
            if found := found + [(entry, labels)] * bool(entry.labels):
                words[entry.column][row] = found
    return words, echoes


def _is_in_export(entry: LabelEntry) -> bool:
    return entry.via == "export" and not entry.until


def _classes(said: Iterable[Labels], known: set[str], options: CorpusOptions) -> dict[str, str | None]:
    """Return the class of each label that was typed. A `known` class of the export keeps its spelling."""
    uses = Counter(chain.from_iterable(said))
    settled = Spellings.of(uses | Counter(dict.fromkeys(known, uses.total() + 1)), options.label_map)
    # `label_map` has been applied to the known classes already.
    plain = {normalise(label): label for label in sorted(known)}
    return {
        label: label if label in known else plain.get(normalise(label), settled.classes[label])
        for label in uses
    }


def _mark_reviewed(marks: list[str], reviewed: dict[int, str], rows: Rows, size: int) -> None:
    """Put the marks of the `reviewed` rows among `marks`. The first `size` rows are the export's."""
    labels = rows.columns[LABEL_PREFIX + rows.label_columns[0]] if rows.label_columns else []
    unpicked = sum(bool(labels[row]) and not reviewed.get(row) for row in range(min(size, len(labels))))
    for row, mark in reviewed.items():
        if (
            row >= size
            or mark in (PICKED, CHECKED)
            or (mark in (ADDED, REFUSED) and unpicked >= FEWEST_UNPICKED)
        ):
            marks[row] = mark or marks[row]
