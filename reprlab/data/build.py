"""From a user's files to a packed corpus."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reprlab import user_code
from reprlab.data import report, stop_words, tokenizers
from reprlab.data.cells import cell_text
from reprlab.data.classes import read_classes
from reprlab.data.cleaning import find_boilerplate, without_boilerplate, without_markup
from reprlab.data.copies import copy_groups
from reprlab.data.corpus import GROUP, LABEL_PREFIX, WRITTEN, Corpus, Split
from reprlab.data.corpus_options import CorpusOptions
from reprlab.data.download import fetch
from reprlab.data.in_memory import as_files
from reprlab.data.labels.applying import apply_history
from reprlab.data.labels.history import History
from reprlab.data.labels.observing import observe
from reprlab.data.labels.scrubbing import is_forgotten
from reprlab.data.numeric import build_numeric, read_examples
from reprlab.data.readers.layout import read_source, source_documents
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.streams import Input, read_words
from reprlab.data.schema import Items, Schema
from reprlab.data.sources import File
from reprlab.data.splitting import split_texts
from reprlab.data.vocabulary import Tokenised
from reprlab.data.words import looks_unsegmented, normalise
from reprlab.errors import InputError
from reprlab.progress import progress


def read_corpus(source: Any, **options: Any) -> Corpus:
    """Read, split, tokenise and pack a corpus.

    Args:
        source: A path, a URL, a DataFrame, a Series or a list; or one of those for each split, as
            `{"train": ..., "validation": ..., "test": ...}`.
        options: The keys of a corpus entry in params.yaml. `tokenizer` may also be a function.

    Returns:
        The corpus, with its data report in `report`.
    """
    with opened_source(source, options) as (parsed, paths):
        corpus = build_corpus(parsed, paths)
    # Of an archive's member, it is the archive that says who may read it.
    local = (Path(file.path).expanduser() for file in parsed.files.values() if file.path)
    return replace(corpus, sources=tuple(path.absolute() for path in local))


@contextmanager
def opened_source(source: Any, keys: dict[str, Any]) -> Iterator[tuple[CorpusOptions, dict[str, Path]]]:
    """Yield the checked `keys` of a `source` as `read_corpus` takes it, and a local copy of each file."""
    with tempfile.TemporaryDirectory() as scratch:
        text = np.ravel(keys.get("text", "text"))[-1]
        parsed = _parse(as_files(source, str(text), Path(scratch)), keys)
        with _fetched(parsed.files) as paths:
            yield parsed, paths


def read_inputs(source: Any, **options: Any) -> tuple[list[str], Any]:
    """Return the id and the text or numbers of every row, blank ones too, in the order of the file."""
    parsed = _parse(source, {"split": None, **options})
    ids, texts = [], []
    with _fetched(parsed.files) as paths:
        if parsed.is_numeric:
            examples, rows = read_examples(parsed, source_inputs(parsed, paths))
            return rows.columns["id"], examples
        for split, number, document in source_documents(parsed, source_inputs(parsed, paths), Rows()):
            ids.append(document.id_in(split, number))
            texts.append(cell_text(document.text, document.where))
            tokenizers.check_size(texts[-1], document.where)
    return ids, texts


def corpus_from_texts(texts: Sequence[str], labels: Sequence[Any] | None = None, **options: Any) -> Corpus:
    """Build a corpus from a list of texts, as `read_corpus` does. Their ids are their places, from 0."""
    parsed = _parse("the input", options)
    if parsed.extras or parsed.group or parsed.corrections or parsed.history:
        raise InputError(
            "group, score, time, query and corrections need columns, and a list of texts has none."
        )
    with _fetched({key: file for key, file in parsed.files.items() if "." not in key}) as paths:
        inputs = source_inputs(parsed, paths)
        rows = Rows(parsed.label_separator, parsed.label_map, read_classes(parsed, inputs))
        for place, text in enumerate(texts):
            rows.add(
                f"Text {place}", str(place), "train", text, {} if labels is None else {"label": labels[place]}
            )
        return _from_rows(rows, parsed, inputs)


def build_corpus(options: CorpusOptions, paths: Mapping[str, Path]) -> Corpus:
    """Build the corpus that `options` describes. `paths` holds a local copy of each of `options.files`."""
    inputs = source_inputs(options, paths)
    if options.is_numeric:
        corpus = build_numeric(options, inputs)
    else:
        history = History.read(inputs["history"].path) if options.history else History()
        rows = read_export(options, inputs, history)
        if options.corrections or options.history:
            # The copies in a workspace have no times of their own, and its history has settled their order.
            today = observe(history, rows, options, inputs, now="today", by_time=not options.history)
            rows.corrections = apply_history(rows, history, today, options)
        corpus = _from_rows(rows, options, inputs)
    return replace(corpus, sources=tuple(path.absolute() for path in paths.values()))


def read_export(options: CorpusOptions, inputs: Mapping[str, Input], history: History) -> Rows:
    """Return the rows of a corpus's source as it has them, without those that its `history` has forgotten."""
    forgotten = history.forgotten
    leaves_out = partial(is_forgotten, forgotten=forgotten) if forgotten else None
    return read_source(options, inputs, read_classes(options, inputs), leaves_out)


def _parse(source: Any, options: dict[str, Any]) -> CorpusOptions:
    if callable(options.get("tokenizer")):
        options["tokenizer"] = user_code.remember(options["tokenizer"])
    return CorpusOptions.parse({"source": source, **options}, "")


@contextmanager
def _fetched(files: Mapping[str, File]) -> Iterator[dict[str, Path]]:
    with tempfile.TemporaryDirectory() as scratch:
        yield {key: fetch(file, Path(scratch)) for key, file in files.items()}


def source_inputs(options: CorpusOptions, paths: Mapping[str, Path]) -> dict[str, Input]:
    """Wrap each of `paths` as an `Input` with the corpus's encoding."""
    return {key: Input(path, path.absolute().name, options.encoding) for key, path in paths.items()}


def _from_rows(rows: Rows, options: CorpusOptions, inputs: Mapping[str, Input]) -> Corpus:
    # A set of judged queries needs none for training, since its documents are all there.
    has_only_queries = rows.splits and "query" in options.extras and not rows.label_columns
    if "train" not in rows.splits and not has_only_queries:
        raise InputError(f"{next(iter(options.source.values()))} has no training rows with content.")
    # Trees and word ids must keep every word.
    cleans = options.clean and not rows.vocabulary and "tree" not in options.extras
    written = list(texts := rows.columns["text"])
    texts[:] = map(without_markup, texts) if cleans else texts
    marked_up = sum(map(str.__ne__, texts, written))
    members = split_texts(rows, options)
    shown, boilerplate = list(texts), []
    if cleans:
        columns = [texts, *(rows.columns[LABEL_PREFIX + name] for name in rows.label_columns)]
        training, *labels = ([column[row] for row in members["train"]] for column in columns)
        boilerplate = find_boilerplate(training, labels)
    runs = frozenset(boilerplate)
    texts[:] = (without_boilerplate(text, runs) for text in shown)
    if marked_up or boilerplate:
        originals = dict(zip(shown, written, strict=False))
        rows.columns[WRITTEN] = written + [originals[text] for text in shown[len(written) :]]
        rows.cleaning = report.cleaning(marked_up, shown, texts)
    schema, items, unknown_rates = _pack_texts(rows, members, options, inputs)
    schema = replace(
        schema, columns=[*options.title, options.text], reads_html=cleans, boilerplate=boilerplate
    )
    splits = {
        name: Split(items[name], rows.table(chosen), rows.label_columns, options.extras, rows.classes)
        for name, chosen in members.items()
    }
    return report.described(
        Corpus(schema, splits["train"], splits["validation"], splits["test"]), rows, options, unknown_rates
    )


def _pack_texts(
    rows: Rows, members: Mapping[str, np.ndarray], options: CorpusOptions, inputs: Mapping[str, Input]
) -> tuple[Schema, dict[str, Items], dict[str, float]]:
    # Files of word ids were tokenised by their authors, and bring their own vocabulary.
    name = "whitespace" if rows.vocabulary else options.tokenizer
    tokenize, texts = tokenizers.find_tokenizer(name, trusted=True), rows.columns["text"]
    tokenised = {
        split: Tokenised.from_texts((texts[row] for row in progress(chosen, f"tokenising {split}")), tokenize)
        for split, chosen in members.items()
    }
    if name == "whitespace":
        _refuse_unsegmented(tokenised["train"])
    spell = normalise if name in ("unicode", "characters") else str

    def word_list(key: str) -> list[str]:
        given = getattr(options, key)
        words = read_words(inputs[key]) if isinstance(given, File) else given or []
        return list(dict.fromkeys(map(spell, words)))

    vocabulary = rows.vocabulary or word_list("vocabulary")
    if options.vocabulary is not None and not vocabulary:
        raise InputError(
            "vocabulary: it holds no word. Leave it out to have one chosen from the training text."
        )
    stops: frozenset[str] = frozenset()
    if options.stop_words == "english" or (
        options.stop_words == "auto" and name == "unicode" and not vocabulary
    ):
        stops = stop_words.ENGLISH
    elif options.stop_words != "auto":
        stops = frozenset(word_list("stop_words"))
    all_are_rare = False
    if not vocabulary:
        limits = (options.vocabulary_size, options.min_count, options.max_document_share)
        known, train = tokenised["train"], members["train"]
        copies = np.array(rows.columns[GROUP])[train]
        if options.group or "query" in options.extras:  # those groups also join texts that are no copies
            copies = copy_groups([texts[row] for row in train])
            copies = copies[::2].repeat(2) if options.score else copies  # a pair is one row
        if "query" in options.extras:  # people ask in words that no answer uses
            asked = {rows.columns["query"][row]: copy for row, copy in zip(train, copies, strict=True)}
            known = Tokenised.from_texts([*(texts[row] for row in train), *asked], tokenize)
            copies = np.append(copies, list(asked.values()))  # a query is in one row with its answer
        vocabulary = known.choose_vocabulary(stops, *limits, copies)
        # A few rows may share no word. Models that read the text itself can still learn from them.
        all_are_rare = not vocabulary and bool(
            known.choose_vocabulary(stops, 1, 1, options.max_document_share)
        )
    vocabulary = [word for word in vocabulary if word not in stops]
    schema = Schema("text", vocabulary, name, options.counts)
    packed = {split: text.restrict(vocabulary) for split, text in tokenised.items()}
    if not (len(packed["train"].tokens) or all_are_rare):
        raise InputError(
            "No word of the training text is in the vocabulary. "
            "Check min_count, max_document_share, stop_words, vocabulary and tokenizer."
        )
    rates = {split: text.unknown_rate(schema.word_ids, stops) for split, text in tokenised.items()}
    return schema, dict(packed), rates


def _refuse_unsegmented(text: Tokenised) -> None:
    sentences = [word for word in text.words if not word.isascii() and looks_unsegmented(word)]
    if len(sentences) > 0.25 * len(text.words):
        raise InputError(
            f"tokenizer: whitespace would make one word of {sentences[0][:30]!r}, and of much else. "
            "For text without spaces use tokenizer: unicode, characters or your own function."
        )
