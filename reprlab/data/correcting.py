"""Apply a corpus's `corrections`: relabel its rows, and add those that it lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any

from reprlab.data.copies import digest
from reprlab.data.corpus import ADDED, CORRECTED, GROUP, LABEL_PREFIX, REFUSED, RELABELLED
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.readers.corrections import Correction
from reprlab.data.readers.extras import group_name
from reprlab.data.readers.formats import LABEL
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.spellings import Spellings
from reprlab.data.report import listing
from reprlab.data.tokenizers import check_size
from reprlab.data.words import normalise

# The share of a file's refused rows that must be labelled, for them to be a fair sample of such rows.
NEARLY_ALL = 0.95


def spaced(text: str) -> str:
    """Return `text` as corrections are matched by it. Spreadsheets change line ends and spaces."""
    return " ".join(text.split())


def correct(rows: Rows, corrections: Iterable[Correction], options: CorpusOptions) -> dict[str, Any]:
    """Change `rows` as the `corrections` say, of which the later wins. Return the data report's part."""
    corrector = _Corrector(rows, options)
    for correction in corrections:
        corrector.take(correction)
    return corrector.finish()


class _Corrector:
    def __init__(self, rows: Rows, options: CorpusOptions) -> None:
        self.rows, self.options, self.size = rows, options, len(rows.splits)
        self.by_text: defaultdict[str, list[int]] = defaultdict(list)
        self.by_id: defaultdict[str, list[int]] = defaultdict(list)
        for row, (id_, text) in enumerate(zip(rows.columns["id"], rows.columns["text"], strict=True)):
            self.by_text[spaced(text)].append(row)
            self.by_id[id_].append(row)
        # Row numbers stand in for ids, and are no reason to tell two equal texts apart.
        self.has_ids = any(
            id_.rpartition("-")[2] != str(n) for n, id_ in enumerate(rows.columns["id"][:3], 1)
        )
        # For each column and row, what was said of it, and where.
        self.said: defaultdict[str, defaultdict[int, list[tuple[tuple[str, ...], str]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.unconfirmed, self.unmatched = 0, list[str]()
        # For each file, whether each of its refused rows has a label. For each added row, its correction.
        self.refusals, self.added = defaultdict[str, list[bool]](list), list[Correction]()
        # An added row answers no query, and is as late as the export's latest.
        self.blank = {"query": "", "grade": 0.0, "time": max(rows.columns.get("time") or [0])}
        self.latest_time = max(rows.times, default=0.0)

    def take(self, correction: Correction) -> None:
        if correction.was_refused and correction.text:
            self.refusals[correction.file].append(bool(correction.labels))
        if not correction.labels:
            self.unconfirmed += bool(correction.text or correction.id)
            return
        if not (found := self._matching(correction)) and not correction.text:
            self.unmatched.append(correction.where)
            return
        for row in found or [self._add(correction)]:
            for column, labels in correction.labels.items():
                self.said[column][row].append((labels, correction.where))

    def _matching(self, correction: Correction) -> list[int]:
        named = self.by_id.get(correction.id, [])
        if not correction.text:
            return named
        alike = self.by_text.get(spaced(correction.text), [])
        return sorted(set(named).intersection(alike)) or ([] if correction.id and self.has_ids else alike)

    def _add(self, correction: Correction) -> int:
        rows, row, text = self.rows, len(self.rows.splits), spaced(correction.text)
        check_size(correction.text, correction.where)
        own_id = f"corrected-{digest(text):016x}"
        id_ = correction.id if correction.id and correction.id not in self.by_id else own_id
        values = {"id": id_, "text": correction.text, GROUP: group_name(correction.group)}
        for name, column in rows.columns.items():
            column.append([] if name.startswith(LABEL_PREFIX) else (self.blank | values)[name])
        rows.times += [self.latest_time] if rows.times else []
        rows.splits.append("train")
        self.added.append(correction)
        self.by_text[text].append(row)
        self.by_id[correction.id or id_].append(row)
        return row

    def finish(self) -> dict[str, Any]:
        rows, conflicts, new_classes = self.rows, [], []
        whole = {file for file, own in self.refusals.items() if sum(own) >= NEARLY_ALL * len(own)}
        marks = [""] * self.size
        marks += [REFUSED if own.was_refused and own.file in whole else ADDED for own in self.added]
        for name in self.options.label or [LABEL] * bool(self.said):
            column = rows.columns.setdefault(LABEL_PREFIX + name, [[] for _ in marks])
            known = {*chain.from_iterable(column), *rows.classes}
            classes = self._classes(name, known)
            new_classes += sorted(set(filter(None, classes.values())) - known)
            rows.spellings.setdefault(name, Spellings({}, [], []))
            for row, history in self.said[name].items():
                meant = [list(dict.fromkeys(filter(None, map(classes.get, own)))) for own, _ in history]
                if len(set(map(frozenset, meant))) > 1:
                    claims = (
                        f"{' | '.join(own)} ({where})" for own, (_, where) in zip(meant, history, strict=True)
                    )
                    conflicts.append(f"id {rows.columns['id'][row]}: {', then '.join(claims)}")
                if set(meant[-1]) != set(column[row]):
                    column[row], marks[row] = meant[-1], marks[row] or RELABELLED
        rows.columns[CORRECTED] = marks
        ids = rows.columns["id"]
        return {
            RELABELLED: listing([id_ for id_, own in zip(ids, marks, strict=True) if own == RELABELLED]),
            ADDED: listing(ids[self.size :]),
            "agreeing": len({row for own in self.said.values() for row in own if not marks[row]}),
            "unconfirmed": self.unconfirmed,
            "unmatched": listing(self.unmatched),
            "conflicts": listing(conflicts),
            "new_classes": new_classes,
        }

    def _classes(self, name: str, known: set[str]) -> dict[str, str | None]:
        """Return the class of each label that was typed. A class of the export keeps its spelling."""
        uses = Counter(label for history in self.said[name].values() for own, _ in history for label in own)
        settled = Spellings.of(uses | Counter(dict.fromkeys(known, uses.total() + 1)), self.options.label_map)
        # `label_map` has been applied to the known classes already.
        plain = {normalise(label): label for label in sorted(known)}
        return {
            label: label if label in known else plain.get(normalise(label), settled.classes[label])
            for label in uses
        }
