"""The themes of a file for a reader: how many rows each has, what they say, and where and when it differs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reprlab.data.cells import Wanted
from reprlab.data.new_rows import NewRows, as_in_training
from reprlab.errors import InputError
from reprlab.files import replacing, write_text
from reprlab.metrics.uncertainty import LEVEL, holm
from reprlab.models.base import Model, require_readout
from reprlab.topics.differences import Grouping, rating_test, ratings_in, share_test
from reprlab.topics.group import quoted_rows
from reprlab.topics.readout import NO_TOPIC_NAME, Readout, unassigned_counts

OVER_TIME = "over time"
_DATE_HEADER = re.compile(r"^(?!.*birth).*(?<![a-z])(date|created|opened|submitted|timestamp)(?![a-z])", re.I)
_UNASSIGNED = {
    "(non-answer)": "blanks and non-answers",
    "(repeated)": "repeats of a very common text",
    NO_TOPIC_NAME: "that fit none",
}


def theme_report(
    model: Model,
    source: Any,
    *,
    by: str | Sequence[str] = (),
    time: str | None = None,
    tone: str | None = None,
    count: int | None = None,
    day_first: bool | None = None,
    **keys: Any,
) -> "ThemeReport":
    """Report on the themes of a table.

    Args:
        model: A model with topics.
        source: A file in any corpus format, or a DataFrame.
        by: Columns within whose values each theme's share is given.
        time: A column of dates. By default it is the one whose header says so, if there is just one.
        tone: A column of ratings, whose mean is given for each theme.
        count: The number of themes, if not the model's own.
        day_first: Whether 03/04/2024 is in April.
        keys: Corpus keys for reading the source, such as `text`.

    Returns:
        The report. It has the tables `themes` and `rows`, the real `findings`, and `save`.
    """
    rows = as_in_training(NewRows.read, source, model.schema.columns, keys)
    return ThemeReport(
        model,
        require_readout(model).at(count),
        rows,
        [by] if isinstance(by, str) else by,
        time,
        tone,
        day_first,
    )


@dataclass(frozen=True)
class Finding:
    """A difference that one theme shows."""

    # The theme's place; the breakdown and the group that it is about; and its p-value before any correction.
    place: int
    about: tuple[str, str | int]
    p: float
    sentence: str
    # A word or two for the theme's line on the page.
    mark: str = ""


class ThemeReport:
    """The themes of a `readout` of a `model` in the user's `rows`. The rest is as for `theme_report`."""

    def __init__(
        self,
        model: Model,
        readout: Readout,
        rows: NewRows,
        by: Sequence[str] = (),
        time: str | None = None,
        tone: str | None = None,
        day_first: bool | None = None,
    ) -> None:
        self.readout, self.names, self.source, self.tone, self.notes = (
            readout,
            readout.names,
            rows,
            tone,
            list[str](),
        )
        self.groupings = {f"by {name}": Grouping.by_value(self._cells(name)) for name in by}
        if time:
            self.groupings[OVER_TIME] = Grouping.by_period(self._cells(time), day_first)
        elif len(dated := list(filter(_DATE_HEADER.search, map(str, rows.table.columns)))) == 1:
            try:
                self.groupings[OVER_TIME] = Grouping.by_period(self._cells(dated[0]), day_first)
                self.notes.append(f"Time goes by the column {dated[0]!r}.")
            except InputError as error:
                self.notes.append(f"Nothing is shown over time, since {dated[0]!r} cannot be read. {error}")
        if OVER_TIME in self.groupings and (
            undated := (~self.groupings[OVER_TIME].members.any(axis=1)).sum()
        ):
            self.notes.append(
                f"{undated:,} rows are in no period, since their date is blank or far from the others."
            )
        self.ratings = ratings_in(self._cells(tone), tone) if tone else None
        self.tags = readout.tag(model, rows.texts)
        # Shares are of the rows that say something.
        self.is_answer = self.tags.aside == ""

    def _cells(self, name: str) -> list[Any]:
        table = self.source.table
        return table.iloc[:, Wanted((name,)).locate(list(table.columns), "The file")[name]].tolist()

    @property
    def rows(self) -> pd.DataFrame:
        """For each row: its main `topic` with its `name` and `strength`, and all its `themes`."""
        return self.readout.tagged_table(self.tags)

    @property
    def summary(self) -> str:
        """Two sentences on how many rows there are, and how many of them have no theme."""
        rest = unassigned_sentence(unassigned_counts(self.tags.aside[self.tags.main < 0]))
        count = f"{(self.tags.main >= 0).sum():,} of {len(self.is_answer):,} rows"
        return f"{count} have one of {len(self.names)} themes. {rest}".strip()

    def members(self, place: int) -> np.ndarray:
        """Return the rows that touch the theme at a `place`: its own first, and the most typical first."""
        rows = np.flatnonzero(self.tags.touched[:, place])
        return rows[np.lexsort([-self.tags.typicality[rows], self.tags.main[rows] != place])]

    @cached_property
    def themes(self) -> pd.DataFrame:
        """A row for each theme, largest first, indexed by its place.

        `size` counts the rows whose main theme it is, and `mentions` all that touch it. Their shares are of
        the rows that are not set aside.
        """
        texts, places, answers = self.source.texts, range(len(self.names)), max(1, self.is_answer.sum())
        sizes, mentions = (
            np.bincount(self.tags.main + 1, minlength=len(places) + 1)[1:],
            self.tags.touched.sum(axis=0),
        )
        table = pd.DataFrame({"topic": self.readout.numbers, "name": self.names, "size": sizes})
        table = table.assign(
            share=(sizes / answers).round(4), mentions=mentions, mention_share=(mentions / answers).round(4)
        )
        if self.ratings is not None:
            table["tone"] = rating_test(self.tags.touched, self.ratings)[0].round(2)
        if self.readout.lasting:
            table["new"] = [theme["new"] for theme in self.readout.lasting]
        table["words"] = [", ".join(topic.phrases(10)) for topic in self.readout.topics]
        table["documents"] = [
            [texts[row][:1000] for row in quoted_rows(self.members(n)[: sizes[n]], texts)] for n in places
        ]
        return table.sort_values("size", ascending=False, kind="stable")

    @cached_property
    def real(self) -> list[Finding]:
        """The differences that are real under Holm's correction for all that were tested, surest first."""
        tested = [found for title in self.groupings for found in self._share_findings(title)]
        tested += self._tone_findings()
        corrected = holm([finding.p for finding in tested]) if tested else []
        return sorted(
            (found for found, p in zip(tested, corrected, strict=True) if p < LEVEL),
            key=lambda found: found.p,
        )

    def _share_findings(self, title: str) -> Iterator[Finding]:
        """Yield each comparison of each theme in the breakdown of this `title`."""
        names, members = self.groupings[title].names, self.groupings[title].members & self.is_answer[:, None]
        if title == OVER_TIME:
            for later, earlier, when in Grouping(names, members).changes():
                for place, (share, other, p) in enumerate(
                    zip(*share_test(self.tags.touched, later, earlier), strict=True)
                ):
                    change = "grown" if share > other else "shrunk"
                    sentence = (
                        f"“{self.names[place]}” has {change}: {share:.1%} {when}, against {other:.1%} before."
                    )
                    yield Finding(place, (title, when.partition(" ")[2]), p, sentence, f"{change} {when}")
            return
        # Two groups make one comparison.
        for name, inside in zip(names[: 1 if len(names) == 2 else None], members.T, strict=False):
            shares = share_test(self.tags.touched, inside, members.any(axis=1) & ~inside)
            for place, (share, other, p) in enumerate(zip(*shares, strict=True)):
                claim = f"“{self.names[place]}” is {'more' if share > other else 'less'} common in {name}"
                yield Finding(
                    place, (title, name), p, f"{claim}: {share:.1%}, against {other:.1%} elsewhere."
                )

    def _tone_findings(self) -> Iterator[Finding]:
        ratings = np.where(self.is_answer, np.nan if self.ratings is None else self.ratings, np.nan)
        for place, (mean, other, p) in enumerate(
            zip(*rating_test(self.tags.touched, ratings), strict=True) if self.tone else ()
        ):
            mark = f"{'higher' if mean > other else 'lower'} {self.tone}"
            sentence = f"“{self.names[place]}” has a {mark}: {mean:.2f}, against {other:.2f} in other rows."
            yield Finding(place, ("tone", ""), p, sentence, mark)

    @property
    def findings(self) -> list[str]:
        """A sentence on each real difference, surest first."""
        return [finding.sentence for finding in self.real]

    def breakdown(self, title: str) -> pd.DataFrame:
        """Return a row for each group and theme: the `rows` that touch it `of` how many, and if `real`."""
        grouping, order = self.groupings[title], self.themes.index.to_numpy()
        members = grouping.members & self.is_answer[:, None]
        real = {(found.place, found.about[1]) for found in self.real if found.about[0] == title}
        if title != OVER_TIME and len(grouping.names) == 2:  # their one comparison holds for both
            real = {(place, name) for place, _ in real for name in grouping.names}
        rows = [
            (
                name,
                self.readout.numbers[place],
                self.names[place],
                int(count),
                int(inside.sum()),
                (place, str(name)) in real,
            )
            for name, inside in zip(grouping.names, members.T, strict=True)
            for place, count in zip(order, self.tags.touched[inside].sum(axis=0)[order], strict=True)
        ]
        table = pd.DataFrame(
            rows, columns=["period" if title == OVER_TIME else "label", "topic", "name", "rows", "of", "real"]
        )
        table.insert(5, "share", (table["rows"] / table["of"].clip(lower=1)).round(4))
        return table

    def save(self, path: str | Path) -> list[Path]:
        """Write it as a page if `path` ends in .html, and otherwise as the user's rows with further tables.

        Returns:
            The files that were written. Only a page and a workbook are one file.
        """
        if (path := Path(path)).suffix.lower() == ".html":
            from reprlab.topics.page import render

            write_text(path, render(self))
            return [path]
        tables = {title: self.breakdown(title) for title in self.groupings}
        if path.suffix.lower() != ".xlsx":
            return self.source.write(self.rows, "topic", path, tables)
        findings = pd.DataFrame({"finding": [self.summary, *self.notes, *self.findings]})
        with replacing(path) as fresh:
            self.source.write(
                self.rows, "topic", fresh, {"topics": self.themes, **tables, "findings": findings}
            )
        return [path]


def unassigned_sentence(counts: dict[str, int]) -> str:
    """Return a sentence on the rows without a theme, from their `counts` by reason, if there are any."""
    parts = [f"{counts[reason]:,} {words}" for reason, words in _UNASSIGNED.items() if reason in counts]
    return f"Without a theme: {', '.join(parts)}." if parts else ""
