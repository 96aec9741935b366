"""Compare today's export and corrections with the history, and record what is new or gone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, repeat

from reprlab.data.corpus import LABEL_PREFIX
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.labels.corrections import Correction, CorrectionReader
from reprlab.data.labels.history import History, LabelEntry, Labels, folded
from reprlab.data.labels.keys import REPEAT, ExportKeys, as_number, by_number, text_key
from reprlab.data.labels.stamps import Offer
from reprlab.data.losses import renamed_classes
from reprlab.data.readers.formats import LABEL
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.streams import Input
from reprlab.data.words import unicode_words

# A file numbers its rows in its own way if most of at least this many have an id of the export, and hardly a
# word of that row's text.
FEWEST_CLASHES = 3


@dataclass
class Observation:
    """Today's files, as the history has taken them in."""

    keys: ExportKeys
    # The row of a file that states each correction which still stands.
    statements: dict[LabelEntry, Correction] = field(default_factory=dict)
    # How many rows of our own tables nobody has typed in, and the files that are no tables.
    unconfirmed: int = 0
    left_out: list[str] = field(default_factory=list)


def observe(
    history: History,
    rows: Rows,
    options: CorpusOptions,
    inputs: Mapping[str, Input],
    *,
    now: str,
    by_time: bool = False,
    retired: Collection[str] = (),
) -> Observation:
    """Bring a `history` up to date. Doing so twice adds nothing.

    Of a change in the export and a correction that are first seen together, the correction is the newer.

    Args:
        history: It is changed in place.
        rows: Today's export.
        options: The corpus's keys.
        inputs: Its local files.
        now: The time that new entries get.
        by_time: Whether new files of corrections go by when they were saved, and not by their names.
        retired: The classes whose loss the user has accepted.
    """
    keys, reader = ExportKeys(rows), CorrectionReader(options, inputs, _classes(rows, options), by_time)
    forgotten = history.forgotten
    keyed = [pair for pair in keyed_corrections(reader, keys, history) if pair[0] not in forgotten]
    given = [entry for _, correction in keyed if (entry := _given(correction, now))]
    # Without an earlier export to go by, nothing says that today's has a label of ours.
    if any(entry.via == "export" for entry in history.entries):
        history.add_given(given)
    observe_export(history, rows, keys, now, retired)
    history.add_given(given)
    said = [(key, correction) for key, correction in keyed if correction.labels]
    rows_with = [{(c.where, c.id) for _, c in found} for found in (keyed, said)]
    statements = _observe_corrections(history, said, keys, now)
    return Observation(keys, statements, len(rows_with[0] - rows_with[1]), list(map(str, reader.left_out)))


def observe_export(
    history: History, rows: Rows, keys: ExportKeys, now: str, retired: Collection[str] = ()
) -> None:
    """Record each label of an export that has changed, who gave it, and which rows and classes are gone."""
    for column in rows.label_columns or (LABEL,):
        today = dict(zip(keys.keys, rows.typed_labels.get(column) or repeat(()), strict=False))
        last = {e.row: e for e in history.entries if e.via == "export" and e.column == column}
        renames = _observe_classes(history, column, last, today, now, retired)
        ours, classes = _OurLabels(history, column), rows.columns.get(LABEL_PREFIX + column)
        for row, (key, labels) in enumerate(today.items()):
            before = last.pop(key, None)
            if before and folded(renames.get(name, name) for name in before.labels) == folded(labels):
                before.labels, before.until = labels, ""
                continue
            if before:
                before.until = before.until or now
            entry = LabelEntry("export", key, column, labels, seen=now)
            if classes and (given := ours.returning(key, keys.text_keys[row], labels, classes[row])):
                entry.by, entry.batch = given.by, given.batch
            history.entries.append(entry)
        for entry in last.values():
            entry.until = entry.until or now


def keyed_corrections(
    corrections: Iterable[Correction], keys: ExportKeys, history: History
) -> Iterator[tuple[str, Correction]]:
    """Yield each of `corrections` that names a document, after that document's key."""
    by_file: defaultdict[Input, list[Correction]] = defaultdict(list)
    for correction in corrections:
        by_file[correction.table.file] += [correction] * bool(correction.id or correction.text)
    ids = {*keys.keys, *(entry.row for entry in history.entries if entry.via in ("export", "forget"))}
    numbers = by_number(ids)
    for found in by_file.values():
        uses_ids = keys.has_ids and not _has_other_ids(found, keys)
        for correction in found:
            key = correction.id
            if key not in ids and len(alike := numbers.get(as_number(key), [])) == 1:
                key = alike[0]
            yield key if not correction.text or (key and uses_ids) else text_key(correction.text), correction


class _OurLabels:
    """The labels that models have given in one column, and that the export has not yet answered."""

    def __init__(self, history: History, column: str) -> None:
        self.given: defaultdict[str, list[tuple[int, LabelEntry]]] = defaultdict(list)
        self.answered: dict[str, int] = {}
        self.renames = [
            (n, e) for n, e in enumerate(history.entries) if e.via == "rename" and e.column == column
        ]
        for place, entry in enumerate(history.entries):
            if entry.column == column and entry.labels and entry.via == "predict" and not entry.is_repeat:
                for key in entry.rows:
                    self.given[key].append((place, entry))
            elif entry.column == column and entry.labels and entry.via == "export":
                self.answered[entry.row] = place

    def returning(self, key: str, text: str, typed: Labels, classes: Iterable[str]) -> LabelEntry | None:
        """Return the entry of ours that a row's new label repeats, as it is `typed` or as its `classes`."""
        without_id = (pair for pair in self.given.get(text, ()) if not pair[1].matches)
        for place, entry in chain(self.given.get(key.partition(REPEAT)[0], ()), without_id):
            renamed = after_renames(entry.labels, (e for later, e in self.renames if later > place))
            readings = {folded(map(as_number, labels)) for labels in (typed, classes)}
            is_same = not readings.isdisjoint(
                folded(map(as_number, labels)) for labels in (entry.labels, renamed)
            )
            if typed and is_same and place > self.answered.get(key, -1):
                return entry
        return None


def after_renames(labels: Labels, renames: Iterable[LabelEntry]) -> Labels:
    """Return `labels` under the names that their classes have had since. A retired class has none."""
    for rename in renames:
        labels = tuple(
            new
            for name in labels
            for new in (rename.labels if folded([name]) == folded([rename.was]) else [name])
        )
    return labels


def _observe_classes(
    history: History,
    column: str,
    last: Mapping[str, LabelEntry],
    today: Mapping[str, Labels],
    now: str,
    retired: Collection[str],
) -> dict[str, str]:
    """Record the classes that the export has renamed or retired, and return the new names."""
    standing = [entry for entry in last.values() if not entry.until]
    gone = {name for entry in standing for name in entry.labels} - set(chain.from_iterable(today.values()))
    accepted = {name for name in gone if folded([name]) <= folded(retired)}
    renames = renamed_classes(((e.labels, today.get(e.row)) for e in standing), today.values(), accepted)
    for name in sorted({*renames, *accepted}):
        labels = (renames[name],) if name in renames else ()
        history.entries.append(LabelEntry("rename", "", column, labels, seen=now, was=name))
    return renames


def _observe_corrections(
    history: History, said: list[tuple[str, Correction]], keys: ExportKeys, now: str
) -> dict[LabelEntry, Correction]:
    """Pair each correction with its entry. A file that was renamed or saved again says nothing new."""

    def claim(row: str, column: str, labels: Labels, batch: str) -> tuple:
        return row, column, folded(labels), batch

    unpaired, known = defaultdict[tuple, list[LabelEntry]](list), set[tuple]()
    for entry in history.entries:
        if entry.via == "correction" and not entry.until:
            unpaired[claim(entry.row, entry.column, entry.labels, entry.batch)].append(entry)
        is_exported = entry.via == "export"
        known.add(
            (entry.row, entry.column) if is_exported else claim(entry.row, entry.column, entry.labels, "")
        )
    # A copy of an output of ours is the same batch, and so the same word.
    distinct: dict[tuple, tuple[tuple, Correction]] = {}
    for key, correction in said:
        batch = correction.stamp.batch if correction.stamp else ""
        identity = claim(key, correction.column, correction.labels, batch)
        distinct.setdefault((identity, batch or correction.where), (identity, correction))
    statements, waiting = dict[LabelEntry, Correction](), []
    for identity, correction in distinct.values():
        if same := [entry for entry in unpaired[identity] if entry.file == str(correction.table.file)]:
            unpaired[identity].remove(same[0])
            statements[same[0]] = correction
        else:
            waiting.append((identity, correction))
    for (key, column, labels, batch), correction in waiting:
        if moved := unpaired[key, column, labels, batch]:
            entry = moved.pop(0)
        elif correction.is_copied and not known.isdisjoint(
            {
                (key, column, labels, ""),
                *((row, column) for row in (key, *keys.matching(key, correction.text))),
            }
        ):
            continue  # the export has the row, or the label is one that was seen before
        else:
            history.entries.append(
                entry := LabelEntry("correction", key, column, correction.labels, seen=now, batch=batch)
            )
        entry.file, statements[entry] = str(correction.table.file), correction
    for entry in chain.from_iterable(unpaired.values()):
        entry.until = now
    for entry, correction in statements.items():
        # Once it has found its rows it keeps them, whatever becomes of their texts or their numbers.
        if not entry.matches and (rows := keys.matching(entry.row, correction.text)) != (entry.row,):
            entry.matches = rows
    return statements


def _given(correction: Correction, now: str) -> LabelEntry | None:
    """Return the entry for what `predict` had said in a row of a file of corrections."""
    stamp, offer = correction.stamp, correction.offer
    if not stamp or not offer or stamp.command != "predict":
        return None
    batch = stamp.batch or str(correction.table.file)
    return given_entry(
        offer.id or correction.id,
        correction.text,
        correction.column,
        offer,
        stamp.model or "a model",
        batch,
        now,
    )


def given_entry(
    id_: str, text: str, column: str, offer: Offer, model: str, batch: str, now: str
) -> LabelEntry | None:
    """Return the entry for a label or a refusal of a `model`, unless an unchecked row had that label."""
    if (is_repeat := bool(offer.had) and folded(offer.had) == folded(offer.wrote)) and not offer.chance:
        return None
    # The export may know the row by its text alone.
    matches = (id_, text_key(text)) if id_ else ()
    return LabelEntry(
        "predict",
        id_ or text_key(text),
        column,
        offer.wrote,
        model,
        now,
        batch=batch,
        matches=matches,
        chance=offer.chance,
        is_repeat=is_repeat,
    )


def _classes(rows: Rows, options: CorpusOptions) -> dict[str, set[str]]:
    """Return the labels of each column of an export, as they are typed and as its classes are called."""
    return {
        column: {
            *chain(*set(rows.typed_labels.get(column, ()))),
            *chain.from_iterable(rows.columns.get(LABEL_PREFIX + column, ())),
            *rows.classes,
        }
        for column in options.label or [LABEL]
    }


def _has_other_ids(corrections: list[Correction], keys: ExportKeys) -> bool:
    """Return whether a file's ids are its own numbering, which only happens to meet the export's."""
    pairs = {
        c.id: (c.text, keys.texts[keys.places[c.id]]) for c in corrections if c.text and c.id in keys.places
    }
    words = ([set(unicode_words(text)) for text in pair] for pair in pairs.values() if pair[0] != pair[1])
    clashes = sum(2 * len(ours & theirs) < min(len(ours), len(theirs)) for ours, theirs in words)
    return clashes >= FEWEST_CLASHES and 2 * clashes > len(pairs)
