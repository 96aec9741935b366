"""Keep each corpus's themes from run to run, in `themes/`. The user renames, merges and drops there."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline import ready
from pipeline.trained import TrainedRun
from reprlab import cache
from reprlab.errors import InputError
from reprlab.files import hash_path, read_json
from reprlab.models.base import require_readout
from stages.workspace import HERE

if TYPE_CHECKING:
    from reprlab.topics.frame import Frame
    from reprlab.topics.readout import Readout

_WORD = re.compile(r"\w+")


def update(advised: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Bring the themes up to the `advised` runs' corpora, and return sentences on the new ones."""
    news, listed = [], ready.index()
    for run in (
        jobs["topics"] for jobs in advised.values() if "topics" in jobs and "DVC_EXP_NAME" not in os.environ
    ):
        folder, setting = ready.kept(run, listed)
        files = HERE.themes(setting.corpus_name)
        key = [
            "themes",
            read_json(setting.recipe)["data_hash"],
            *(file.exists() and hash_path(file) for file in files),
        ]
        if (folder / "topics.json").exists() and not cache.recall(key):
            from reprlab.loading import load

            try:
                news += _update(TrainedRun(load(folder, trust_code=True), folder, setting))
                cache.remember([*key[:2], *map(hash_path, files)], True)
            except InputError as error:
                news.append(f"{setting.corpus_name}: the themes stay as they were. {error}")
    return news


def listed(advised: Mapping[str, Mapping[str, str]]) -> dict[str, list[dict[str, Any]]]:
    """Return, for each leaderboard, the `name`, `size`, `share` and `words` of what `topics best` shows."""
    found, index = {}, ready.index()
    for board, run in ((board, jobs["topics"]) for board, jobs in advised.items() if "topics" in jobs):
        if run not in index["runs"] or not ((kept := ready.kept(run, index))[0] / "topics.json").exists():
            continue
        files = HERE.themes(kept[1].corpus_name)
        key = ["listed themes", index["runs"][run], *(file.exists() and hash_path(file) for file in files)]
        if (rows := cache.recall(key)) is None:
            from reprlab.loading import load

            trained, rows = TrainedRun(load(kept[0], trust_code=True), *kept), []
            with suppress(InputError):  # the news says what is wrong with the table
                rows = (
                    shown_readout(trained)
                    .table(10, None)[["name", "size", "share", "words"]]
                    .to_dict("records")
                )
            cache.remember(key, rows, trained.identity)
        found[board] = rows
    return found


def _update(run: TrainedRun) -> list[str]:
    import pandas as pd

    from reprlab.data.writing import write_tables
    from reprlab.topics.frame import Frame, Framing

    name, corpus = run.within().corpus_name, run.corpus()
    table, anchors = HERE.themes(name)
    before = Frame.read(anchors) if anchors.exists() and table.exists() else None
    names = _names(run, before) if before else {}
    if before and before.has_seen(corpus):
        return []
    framing = Framing(run.model, corpus)
    frame, added = (
        framing.updated(before, list(names.values())) if before else framing.first_frame(shown_count(run))
    )
    if not added:
        frame.write(anchors)
        return []
    themes = framing.readout(frame, names | added).table(10, None)
    themes = themes[themes["topic"].isin(added)]
    rows = themes.sort_values("topic")[["topic", "name", "words"]].rename(columns={"words": "description"})
    if before:
        kept, headers = _read_table(table)
        kept = kept[~pd.to_numeric(kept[headers["topic"]]).isin(added)]
        rows = pd.concat([kept, rows.rename(columns=headers)])
    # The table goes first. If the run is cut off in between, the next finds the new themes again.
    write_tables({"themes": rows}, table)
    frame.write(anchors)
    return [
        f"{name}: the theme “{theme['name']}” is new, with {theme['size']:,} rows, such as: "
        + " ".join(f"“{' '.join(text.split())}”" for text in theme["documents"][:2])
        for theme in themes.to_dict("records")
        if before
    ]


def _read_table(path: Path) -> tuple[Any, dict[str, str]]:
    """Return the rows of a table of themes, and each header by its `column_key`."""
    from reprlab.data.cells import column_key
    from reprlab.data.new_rows import NewRows

    rows = NewRows.read(path, text="name").table
    return rows, {column_key(header): header for header in reversed(rows.columns)}


def text_in_use(corpus: str) -> str:
    """Return all the text of a `corpus` as the ready models have it, in lower case, if it has themes."""
    from reprlab.data.corpus import Corpus

    if not HERE.themes(corpus)[0].exists() or not (setting := ready.corpora().get(corpus)):
        return ""
    return "\n".join(
        text for split in Corpus.load(setting.corpus).splits.values() for text in split.written
    ).lower()


def scrub(table: Path, before: str, after: str) -> None:
    """Take the words that the text had `before`, and lacks `after`, out of a `table` of themes."""
    from reprlab.data.words import is_unspaced
    from reprlab.data.writing import write_tables

    if not before:
        return
    lost, (rows, headers) = set(_WORD.findall(before)) - set(_WORD.findall(after)), _read_table(table)

    def kept(word: re.Match) -> str:
        key = word[0].lower()
        is_lost = key in before and key not in after if is_unspaced(key) else key in lost
        return "…" if is_lost and not key.isdigit() else word[0]

    scrubbed, name = (
        rows.map(lambda cell: _WORD.sub(kept, cell) if isinstance(cell, str) else cell),
        headers["name"],
    )
    if not scrubbed.equals(rows):
        # Two names must not become one, which would merge their themes.
        first = rows.groupby(name, dropna=False)[headers["topic"]].transform("first")
        scrubbed[name] = scrubbed[name].mask(
            rows[name].notna() & (scrubbed[name] != rows[name]), "theme " + first.astype(str)
        )
        write_tables({"themes": scrubbed}, table)


def shown_count(run: TrainedRun) -> int | None:
    """Return at how many topics a `run` is shown: as many as are compared, unless it has a `count`."""
    if not run.setting or isinstance(getattr(run.model.options, "count", None), int):
        return None
    count = run.setting.plan["protocol"]["topic_count"]
    return count and min(count, require_readout(run.model).most_topics)


def shown_readout(run: TrainedRun, count: int | None = None) -> "Readout":
    """Return the topics of a `run` at this `count`. Without one, the advised run gives the lasting themes."""
    readout, setting = require_readout(run.model), run.setting
    advised = [jobs.get("topics") for jobs in ready.index()["advised"].values()]
    if (
        setting
        and not count
        and setting.run in advised
        and all(map(os.path.exists, HERE.themes(setting.corpus_name)))
    ):
        return _lasting(run)
    cut = readout.at(count or shown_count(run))
    if setting and cut is not readout and not cut.tree:  # the rows of the other topics have moved to these
        return cut.counted(
            run.model, [text for split in run.corpus().splits.values() for text in split.texts]
        )
    return cut


def _lasting(run: TrainedRun) -> "Readout":
    from reprlab.topics.frame import Frame, Framing

    frame = Frame.read(HERE.themes(run.within().corpus_name)[1])
    return Framing(run.model, run.corpus()).readout(frame, _names(run, frame))


def _names(run: TrainedRun, frame: "Frame") -> dict[int, str]:
    from reprlab.topics.labelling import edited_names

    try:
        names = edited_names(HERE.themes(run.within().corpus_name)[0], {}, lasting=True)
    except InputError as error:
        raise InputError(f"{error} It is read as CSV UTF-8, with the columns topic and name.") from None
    return {theme.topic: names[theme.topic] for theme in frame.themes if theme.topic in names}
