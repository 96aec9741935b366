"""What has changed in a corpus since the last run that finished, and whether its new text has drifted."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from pipeline import ready
from pipeline.ready import Setting
from pipeline.records import Record
from reprlab.data import report
from reprlab.data.corpus import Corpus
from reprlab.errors import InputError
from reprlab.files import hash_json, read_json, write_json
from stages.workspace import HERE, copies_in


def data_news(records: list[Record]) -> list[str]:
    """Return sentences on each corpus of these `records`. Call this before they are made ready."""
    before, settings, sentences = ready.index(), ready.corpora(), []
    for name, record in {record.plan["corpus"]: record for record in records}.items():
        if not before["is_finished"] or name not in settings:
            continue
        folder, then = ready.kept(settings[name].run, before)
        if read_json(then.recipe)["sources"] != record.recipe["sources"]:
            sentences += [f"{name}: {line}" for line in _changes(folder, then, Setting.of(record.job))]
    return sentences


def write_news(
    records: list[Record], data: list[str], promotion: list[str], failed: list[str], *, is_first: bool
) -> dict[str, Any]:
    """Write the night's news. Return the `day` and `data` of the last run that changed a result."""
    results = hash_json([record.fingerprint for record in records])
    latest = (read_json(HERE.news) if HERE.news.exists() else {}).get("latest", {})
    if data or latest.get("results") != results:
        otherwise = "This is the first run." if is_first else "The data is the same as at the run before."
        latest = {"results": results, "day": date.today().isoformat(), "data": data or [otherwise]}
    news = {"data": data, "promotion": promotion, "failed": failed, "latest": latest}
    write_json(HERE.news, {"format_version": 1, **news})
    return latest


def _changes(model: Path, then: Setting, now: Setting) -> list[str]:
    """Return sentences on the rows that are new, gone or relabelled between two settings, and on drift."""
    old, new = Corpus.load(then.corpus), Corpus.load(now.corpus)
    if new.schema.kind != "text" or old.schema.kind != "text":
        return [
            f"it has {sum(map(len, new.splits.values())):,} rows, and had "
            f"{sum(map(len, old.splits.values())):,}."
        ]
    added, removed, relabelled = row_changes(old, new)
    lines = [f"{added:,} rows are new, {removed:,} are gone, and {relabelled:,} have other labels."]
    known = {*(text for split in old.splits.values() for text in split.written), *_incoming_texts(then)}
    texts = [text for text in _incoming_texts(now) if text not in known]
    return [*lines, *report.correction_notes(new.report), *_drift(model, then, texts)]


def row_changes(old: Corpus, new: Corpus) -> tuple[int, int, int]:
    """Return how many rows are new, gone and relabelled. Rows of numbers are only counted."""
    if new.schema.kind != "text" or old.schema.kind != "text":
        growth = sum(map(len, new.splits.values())) - sum(map(len, old.splits.values()))
        return max(growth, 0), max(-growth, 0), 0
    rows = [_rows(corpus) for corpus in (old, new)]
    before, after = (Counter(text for text, _ in corpus_rows) for corpus_rows in rows)
    added, removed = (after - before).total(), (before - after).total()
    return added, removed, (Counter(rows[1]) - Counter(rows[0])).total() - added


def _rows(corpus: Corpus) -> list[tuple[str, Any]]:
    """Return the text of each row of a `corpus`, with its set of labels in each label column."""
    rows: list[tuple[str, Any]] = []
    for split in corpus.splits.values():
        columns = [list(map(frozenset, split.labels(name))) for name in split.label_columns or [None]]
        rows += zip(split.written, zip(*columns, strict=True), strict=True)
    return rows


def _incoming_texts(setting: Setting) -> list[str]:
    """Return the texts of the export and of whole files of corrections, but none that a model has picked."""
    from reprlab.data.build import source_inputs
    from reprlab.data.corpus_options import CorpusOptions
    from reprlab.data.labels.corrections import CorrectionReader
    from reprlab.data.readers.layout import read_source

    options = CorpusOptions.parse(read_json(setting.recipe)["options"], setting.corpus_name)
    inputs = source_inputs(options, copies_in(setting.raw, options.files))
    exported = read_source(options, inputs, {}).columns["text"]
    rows = {
        c.where: c.text
        for c in CorrectionReader(options, inputs)
        if not c.stamp or c.stamp.command == "predict"
    }
    return [*exported, *sorted(set(rows.values()) - {*exported, ""})]


def _drift(folder: Path, setting: Setting, texts: list[str]) -> list[str]:
    """Return a sentence on whether the new `texts` have drifted, as the model in `folder` sees them."""
    from pipeline.trained import TrainedRun
    from reprlab.loading import load
    from reprlab.models.capabilities import EncodesNewText

    if not texts:
        return []
    try:
        model = load(folder, trust_code=True).require(EncodesNewText)
        drift = TrainedRun(model, folder, setting).drift_check()(texts)
    except InputError as error:
        return [f"the new text was not tested for drift. {error}"]
    verdict = "have drifted" if drift.drifted else "show no drift"
    sentences = [f"the {len(texts):,} new texts {verdict} (p = {drift.p:.2g}).", *drift.causes()]
    if drift.drifted and drift.more_frequent_words:
        sentences.append(f"More frequent now: {', '.join(drift.more_frequent_words)}.")
    return [" ".join(sentences)]
