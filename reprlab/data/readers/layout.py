"""Find the data in what the user pointed at: a file, a folder or an archive, for one split or for all."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from reprlab.data.cells import cell_text
from reprlab.data.corpus import GROUP
from reprlab.data.corpus_options import WHOLE, CorpusOptions
from reprlab.data.readers import archives
from reprlab.data.readers.beir import read_beir
from reprlab.data.readers.dates import parse_times
from reprlab.data.readers.extras import group_name, parse_grade, parse_score, time_slice
from reprlab.data.readers.formats import LABEL, Document, has_known_suffix, read_documents
from reprlab.data.readers.rows import Rows
from reprlab.data.readers.streams import Input, read_words
from reprlab.data.splits import SPLIT_NAMES
from reprlab.data.tokenizers import check_size
from reprlab.errors import InputError
from reprlab.files import visible_files

DOCNADE_VOCABULARY = "vocab_docnade.vocab"
_NOT_DATA = re.compile(r"(readme|licen[cs]e|copying)(\.|$)", re.IGNORECASE)
_UNREAD = "being a file in no split or class"


def read_source(
    options: CorpusOptions,
    inputs: Mapping[str, Input],
    classes: Mapping[str, str],
    leaves_out: Callable[[Document], bool] | None = None,
) -> Rows:
    """Return the rows of a corpus's source, with these `classes`, but for those that it `leaves_out`."""
    rows = Rows(options.label_separator, options.label_map, classes)
    # The first row that names its split, and the first that does not.
    firsts: dict[bool, str] = {}
    for split, number, document in source_documents(options, inputs, rows):
        if leaves_out and leaves_out(document):
            continue
        if split == WHOLE:
            name = "train" if document.split is None else cell_text(document.split, document.where)
            if cell_text(document.text, document.where):
                firsts.setdefault(document.split is not None, document.where)
            if len(firsts) > 1:
                raise InputError(
                    f"{firsts[False]} names no split, but {firsts[True]} does. Give every row one."
                )
        else:
            name = split
        size = len(rows.splits)
        _add(rows, document, document.id_in(split, number), name, options)
        if not cell_text(document.id, document.where):
            rows.numbered.update(range(size, len(rows.splits)))
    if options.time:
        rows.times = parse_times(rows.columns["time"], options.day_first)
        rows.columns["time"] = [time_slice(time, options.time_step) for time in rows.times]
    rows.settle_labels()
    for name in rows.label_columns:
        column = rows.columns[f"label:{name}"]
        if len(column) != len(rows.splits):
            raise InputError("Some of the source's files or folders have labels and others have none.")
        if not options.label and not classes and not any(column):  # a format's own label field, never filled
            del rows.columns[f"label:{name}"]
    if options.label and rows.splits and not rows.label_columns:
        raise InputError(
            "label: the source has no columns and no class folders. Use label_file, or no label."
        )
    return rows


def _add(rows: Rows, document: Document, id_: str, split: str, options: CorpusOptions) -> None:
    """Add a document to `rows`, with its extra columns.

    A pair becomes two neighbouring documents, so that any model can learn from both.
    """
    where, extras = document.where, document.extras
    if set(extras) != set(options.extras) or (options.group and document.group is None):
        raise InputError(f"{where}: group, score, time and query are columns, and this source has none.")
    texts = (
        {f"{id_}/a": document.text, f"{id_}/b": document.paired_text}
        if options.score
        else {id_: document.text}
    )
    if not all(cell_text(text, where) for text in texts.values()):
        rows.add(where, id_, split, "", {})
        return
    if options.score:
        extras["score"] = parse_score(extras["score"], where)
    if options.time:
        extras["time"] = extras["time"], where  # it takes the whole column to read a date
    if options.group:
        extras[GROUP] = group_name(document.group or "")
    if "query" in extras:
        check_size(extras["query"], where)
        extras["grade"] = parse_grade(extras["grade"], where) if extras["query"] else 0.0
    for text_id, text in texts.items():
        rows.add(where, text_id, split, text, document.labels)
        for name, value in extras.items():
            rows.columns[name].append(value)


def source_documents(
    options: CorpusOptions, inputs: Mapping[str, Input], rows: Rows, whole_rows: bool = False
) -> Iterator[tuple[str, int, Document]]:
    """Yield each document, after its file's split (or WHOLE) and its number in that file."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for key in options.source:
            given = inputs[f"source.{key}"]
            keep_class = key != WHOLE and given.path.is_dir()
            source = _descend(archives.unpacked(given, scratch), options, keep_class=keep_class)
            if options.format == "beir":
                yield from ((WHOLE, number, row) for number, row in enumerate(read_beir(source), 1))
                continue
            if options.format == "docnade_ids":
                rows.vocabulary = _docnade_vocabulary(source, options, inputs)
            for split, file in _parts(source, key, options, rows).items():
                documents = read_documents(
                    archives.decompressed(file, scratch), options, rows.vocabulary, whole_rows
                )
                if options.label_file:
                    labels = archives.decompressed(inputs[f"label_file.{key}"], scratch)
                    documents = _with_labels(list(documents), file, labels)
                for number, document in enumerate(documents, 1):
                    yield split, number, document


def _children(folder: Input) -> list[Input]:
    tops = dict.fromkeys(path.relative_to(folder.path).parts[0] for path in visible_files(folder.path))
    return [folder.below(folder.path / top) for top in tops if not _NOT_DATA.match(top)]


def _is_table(file: Input) -> bool:
    return file.path.is_file() and has_known_suffix(file.path) and file.path.suffix.lower() != ".txt"


def _descend(source: Input, options: CorpusOptions, *, keep_class: bool) -> Input:
    """Step through folders that only wrap one thing, as archives do.

    With `keep_class`, a lone folder of documents is no wrapper: a small split may have only one class.
    """
    while source.path.is_dir() and len(children := _children(source)) == 1:
        child = children[0]
        if child.path.is_file():
            return source if options.format == "folders" else child
        is_class = not any(inner.path.is_dir() or _is_table(inner) for inner in _children(child))
        if keep_class and is_class and options.format in (None, "folders"):
            break
        source = child
    return source


def _parts(source: Input, split: str, options: CorpusOptions, rows: Rows) -> dict[str, Input]:
    """Return the files, or folders of class folders, that hold each split."""
    if not source.path.is_dir():
        return {split: source}
    if options.format == "octis":
        return {split: source.below(source.path / "corpus.tsv")}
    children = _children(source)
    if not options.format and (source.path / "qrels").is_dir():
        raise InputError(f"{source} has a qrels folder, as BEIR's sets do. If it is one, set `format: beir`.")
    if not options.format and (source.path / "corpus.tsv").is_file():
        raise InputError(
            f"{source} has a corpus.tsv, as OCTIS's folders do. If it is one, set `format: octis`."
        )
    is_docnade = options.format in ("docnade", "docnade_ids")
    if is_docnade:
        # The authors keep the text and the ids of each split side by side.
        children = [child for child in children if child.path.name != DOCNADE_VOCABULARY]
        wants_ids = options.format == "docnade_ids"
        children = [child for child in children if ("_docnade." in child.path.name) == wants_ids] or children
    if split == WHOLE and (by_split := _by_split(source, children, options)):
        parts: dict[str, Input] = {}
        for name, child in by_split.items():
            parts |= _parts(_descend(child, options, keep_class=True), name, options, rows)
        unread = [] if is_docnade else [child for child in children if child not in by_split.values()]
    elif options.format != "folders" and (options.format or any(map(_is_table, children))):
        names = ", ".join(child.path.name for child in children[:8]) or "nothing"
        raise InputError(
            f"{source} holds {names}. Name the files train, validation and test, point `source` at one of "
            "them, or set `format: folders` for one document per file."
        )
    else:
        parts, files = {split: source}, [child for child in children if not child.path.is_dir()]
        unread = files if len(files) < len(children) else []
    for child in unread:
        rows.dropped[_UNREAD].append(child.name)
    return parts


def _by_split(source: Input, children: list[Input], options: CorpusOptions) -> dict[str, Input]:
    """Return the children that are named after splits, or none unless `train` is among them."""
    if options.format == "folders":  # then a file is a document, whatever it is called
        children = [child for child in children if child.path.is_dir()]
    named = [(name, child) for child in children if (name := _split_in_name(child.path))]
    by_split = dict(named)
    if "train" not in by_split:
        return {}
    train = by_split["train"]
    others = [child for child in children if child.path.is_dir() and not _split_in_name(child.path)]
    if others and train.path.is_dir() and not any(child.path.is_dir() for child in _children(train)):
        if options.format == "folders":
            return {}
        raise InputError(
            f"{train} may be a split, or a class like {others[0]}. For classes set `format: folders`; "
            "for splits name each in `source`."
        )
    if len(by_split) < len(named):
        names = ", ".join(child.path.name for _, child in named)
        raise InputError(f"{source} has several files for one split ({names}). Name each in `source`.")
    return {name: by_split[name] for name in ("train", "validation", "test") if name in by_split}


def _split_in_name(path: Path) -> str | None:
    """Return the one split that the name of `path` holds, or None.

    `dev.tsv`, `SICK_train.txt` and `20news-test/` name splits; a class `test results/` does not.
    """
    words = re.split(r"[^a-z]+", path.name.lower()) if path.is_file() else path.name.lower().split("-")[-1:]
    splits = {SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None


def _docnade_vocabulary(source: Input, options: CorpusOptions, inputs: Mapping[str, Input]) -> list[str]:
    if isinstance(options.vocabulary, list):
        words = options.vocabulary
    elif "vocabulary" in inputs:
        words = read_words(inputs["vocabulary"])
    elif (source.path / DOCNADE_VOCABULARY).exists():
        words = read_words(source.below(source.path / DOCNADE_VOCABULARY))
    else:
        raise InputError("format: docnade_ids needs `vocabulary`, the file that the ids index.")
    if len(set(words)) < len(words) or any(len(word.split()) != 1 for word in words):
        raise InputError("vocabulary: for docnade_ids, each line must hold one word, and no word may repeat.")
    return words


def _with_labels(documents: list[Document], texts: Input, file: Input) -> Iterator[Document]:
    labels = list(file.lines())
    # Blank lines at the end of either file belong to no row.
    while len(labels) > len(documents) and not labels[-1].strip():
        labels.pop()
    while len(documents) > len(labels) and not cell_text(documents[-1].text, texts.name):
        documents.pop()
    if len(labels) != len(documents):
        raise InputError(f"{texts} has {len(documents)} documents, but {file} has {len(labels)} labels.")
    for document, label in zip(documents, labels, strict=True):
        document.labels = {LABEL: label}
        yield document
