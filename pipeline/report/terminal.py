"""The standings for a terminal: the leaderboards, and last the advice, which fits on one screen."""

import shutil
import textwrap

from pipeline.printing import print_rows
from pipeline.records import Record
from pipeline.report import tables
from pipeline.report.advice import advise
from pipeline.report.standings import Entry, by_leaderboard
from pipeline.report.verdict import verdict
from reprlab.terminal import plain


def say(*sentences: str, indent: str = "") -> None:
    """Print each of `sentences`, folded to the terminal's width."""
    for sentence in sentences:
        print(
            textwrap.fill(
                plain(sentence),
                _width(),
                initial_indent=indent,
                subsequent_indent="  ",
                break_on_hyphens=False,
            )
        )


def show_leaderboards(entries: list[Entry]) -> None:
    """Print each leaderboard with its verdict, and then the legend."""
    for corpus, members in by_leaderboard(entries).items():
        print(f"\n{corpus}")
        print_rows(_fitted(members))
        print()
        say(" ".join(verdict(members)))
    if entries:
        say(tables.legend(entries))


def show_advice(entries: list[Entry], records: dict[str, list[Record]]) -> None:
    """Print the run and the command to use for each job, and a warning for each run that has failed."""
    for corpus, members in (boards := by_leaderboard(entries)).items():
        print(f"\n{corpus}" if len(boards) > 1 else "")
        for card in advise(members, records):
            say(f"{card.job}, use {card.run}. {card.gist}")
            if card.command:
                print(f"  {card.command}")
        failed = (entry for entry in members if entry.get("failure"))
        say(*(f"Warning: {entry['run']} has failed. {entry['failure']}" for entry in failed))


def _width() -> int:
    """Return the terminal's width. A file or a pipe has no limit."""
    return shutil.get_terminal_size((10_000, 24)).columns - 1


def _fitted(entries: list[Entry]) -> list[list[str]]:
    """Return a leaderboard's rows, cut to the terminal's width.

    A narrow terminal loses the intervals and notes first, and then the last columns.
    """

    def width(rows: list[list[str]]) -> int:
        return sum(max(map(len, column)) + 2 for column in zip(*rows, strict=True)) - 2

    if width(rows := tables.rows(entries)) <= _width():
        return rows
    rows = [row[:-1] for row in tables.rows(entries, brief=True)]
    while width(rows) > _width() and len(rows[0]) > 2:
        rows = [row[:-1] for row in rows]
    return rows
