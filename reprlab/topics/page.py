"""A report on themes as one page, for a reader who knows nothing of models. It needs no network."""

import base64
import hashlib
import json
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

SHOWN_FINDINGS, SHOWN_CHARACTERS = 6, 2000
# A period with fewer rows gets no column.
FEWEST_SHOWN = 10
_METHOD = (
    "A model grouped the texts by their meaning, and named each group by a phrase that its texts use. "
    "Read the quotes before you rely on a name. A row has one main theme, and may mention others. Shares "
    "leave out blank rows, non-answers and very common repeats. A difference is called real if chance would "
    "hardly give it: with no real difference anywhere, at most one such page in twenty would list one. "
    "In a theme's charts, such a difference is in bold. A change over time may also come from a change in "
    "who answered."
)


def render(report: Any) -> str:
    """Return the HTML of a `report`, which is a `ThemeReport`."""
    style, script = (
        Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    breakdowns, themes = {title: report.breakdown(title) for title in report.groupings}, report.themes
    cards = (_card(report, place, theme, breakdowns) for place, theme in themes.to_dict("index").items())
    texts = {
        text[:SHOWN_CHARACTERS]: 0
        for text, any_theme in zip(report.source.texts, report.tags.touched.any(1), strict=True)
        if any_theme
    }
    places = {text: place for place, text in enumerate(texts)}
    members = {
        place: [places[report.source.texts[row][:SHOWN_CHARACTERS]] for row in report.members(place)]
        for place in themes.index
    }
    data = json.dumps({"texts": list(texts), "members": members}).replace("<", "\\u003c")
    opening = "".join(f"<p>{escape(text)}</p>" for text in [report.summary, *report.notes])
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<title>Themes</title><style>{style}</style></head><body><main><h1>Themes</h1>{opening}"
        f'<p class="hint">Click a theme for its quotes, its charts and its rows.</p>{"".join(cards)}'
        f"{_findings(report)}<h2>How to read this</h2><p>{_METHOD}</p></main>"
        f'<script type="application/json" id="rows">{data}</script><script>{script}</script></body></html>\n'
    )


def _findings(report: Any) -> str:
    """Return a section for each breakdown and for the ratings, with its real differences."""
    titles = {
        title: f"Real {'changes' if title == 'over time' else 'differences'} {title}"
        for title in report.groupings
    }
    sections = []
    for key, title in (
        titles | ({"tone": f"Real differences in {report.tone}"} if report.tone else {})
    ).items():
        items = [f"<li>{escape(found.sentence)}</li>" for found in report.real if found.about[0] == key]
        body = (
            f"<ul>{''.join(items[:SHOWN_FINDINGS])}</ul>"
            if items
            else "<p>None is larger than chance would give.</p>"
        )
        if more := items[SHOWN_FINDINGS:]:
            body += f"<details><summary>{len(more)} more</summary><ul>{''.join(more)}</ul></details>"
        sections.append(f"<h2>{escape(title)}</h2>{body}")
    return "".join(sections)


def _card(report: Any, place: int, theme: dict[str, Any], breakdowns: dict[str, pd.DataFrame]) -> str:
    """Return one theme: a line with its name and size, which opens on all the rest."""
    findings = [found for found in report.real if found.place == place]
    marks = ["new"] * bool(theme.get("new")) + ["quiet"] * (not theme["mentions"])
    marks += dict.fromkeys(found.mark for found in findings if found.mark)
    tone = (
        f" · {escape(str(report.tone))} {theme['tone']:.1f}" if np.isfinite(theme.get("tone", np.nan)) else ""
    )
    width = 100 * theme["size"] / max(1, report.themes["size"].max())
    charts = "".join(
        f"<figure><figcaption>Rows that mention it, {escape(title)}</figcaption>"
        f"{(_columns if 'period' in table else _bars)(table[table['topic'] == theme['topic']])}</figure>"
        for title, table in breakdowns.items()
    )
    quotes = "".join(f'<blockquote dir="auto">{escape(text)}</blockquote>' for text in theme["documents"])
    badges = "".join(f' <span class="mark">{escape(mark)}</span>' for mark in marks)
    sentences = "".join(f"<li>{escape(found.sentence)}</li>" for found in findings)
    return (
        f'<details class="theme" data-place="{place}"><summary>'
        f'<span class="name"><b dir="auto">{escape(theme["name"])}</b>{badges}</span>'
        f'<span class="size">{theme["size"]:,} rows · {theme["share"]:.1%}{tone}</span>'
        f'<span class="track"><span class="bar" style="width:{width:.1f}%"></span></span>'
        f'<span class="hint" dir="auto">{escape(theme["words"])}</span></summary>{quotes}'
        f"<p>It is the main theme of {theme['size']:,} rows, and {theme['mentions']:,} mention it "
        f'({theme["mention_share"]:.1%}).</p><ul>{sentences}</ul><div class="charts">{charts}</div>'
        '<h3>Its rows, most typical first</h3><ol class="rows"></ol>'
        '<button type="button" hidden>Show more</button></details>'
    )


def _bars(table: pd.DataFrame) -> str:
    """Return a bar for each group's share."""
    most = max(table["share"].max(), 1e-9) if len(table) else 1
    rows = (
        f'<tr{" class=real" * row["real"]}><th dir="auto">{escape(str(row["label"]))}</th>'
        f"<td>{row['share']:.1%} of {row['of']:,}</td>"
        f'<td><span class="bar" style="width:{100 * row["share"] / most:.1f}%"></span></td></tr>'
        for row in table.to_dict("records")
    )
    return f"<table>{''.join(rows)}</table>"


def _columns(table: pd.DataFrame) -> str:
    """Return a column for each period's share."""
    most = max([1e-9, *table["share"][table["of"] >= FEWEST_SHOWN]])
    columns = []
    for row in table.to_dict("records"):
        is_shown = row["of"] >= FEWEST_SHOWN
        share, height = f"{row['share']:.0%}" if is_shown else "few", 80 * row["share"] / most * is_shown
        period = escape(str(row["period"])).replace("-", "<br>")
        columns.append(
            f'<div{" class=real" * row["real"]} title="{row["rows"]:,} of {row["of"]:,} rows">'
            f'<span>{share}</span><span class="bar" style="height:{height:.0f}px"></span>'
            f"<span>{period}</span></div>"
        )
    return f'<div class="columns">{"".join(columns)}</div>'
