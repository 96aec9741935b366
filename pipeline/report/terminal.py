"""The standings for a terminal: the advice for each job, which fits on one screen, and the leaderboards."""

import os
import shutil
import textwrap

from pipeline.printing import COLUMNS, print_rows
from pipeline.records import Record
from pipeline.report import tables
from pipeline.report.entries import Entry, by_leaderboard
from pipeline.report.ready_runs import advice_for
from pipeline.report.verdict import verdict
from reprlab.terminal import plain


def say(*sentences: str, indent: str = "") -> None:
    """Print each of `sentences`, folded to COLUMNS or the terminal's width, or as $COLUMNS says."""
    width = shutil.get_terminal_size((COLUMNS, 24)).columns
    width = width if "COLUMNS" in os.environ else min(width, COLUMNS)
    for sentence in filter(None, sentences):
        lines = textwrap.wrap(
            plain(sentence), width, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False
        )
        print(*lines, sep="\n")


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
    """Print for each job the run to use, what it achieves, its nearest rivals and the command."""
    for corpus, members in (boards := by_leaderboard(entries)).items():
        cards = advice_for(members, records)
        for card in cards:
            print(plain(f"\n{card.title}{f' on {corpus}' * (len(boards) > 1)}: use {card.run}"))
            say(card.headline, card.standing, indent="  ")
            if card.command:
                print(plain(f"  {card.command}"))
        print()
        say(*([] if cards else verdict(members)[:1]))
        say(
            *(
                f"Warning: {entry['run']} has failed. {entry['failure']}"
                for entry in members
                if "failure" in entry
            )
        )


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
