"""Word vectors from GloVe, word2vec and fastText files. Only the wanted rows are ever held."""

import mmap
import re
import struct
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import mode

import numpy as np

from reprlab.data.readers.archives import unpacked
from reprlab.data.readers.streams import Input
from reprlab.data.words import normalise
from reprlab.errors import InputError
from reprlab.files import visible_files

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
MAX_WIDTH = 65_536
# The lines that vote on the width of a file with no header.
SURVEYED = 100
_DECIMAL = re.compile(r"[-+]?(\d*[.,]\d+|\d+\.?)([eE][-+]?\d+)?|-?nan|-?inf", re.IGNORECASE)

# A word, and how to get its vector if it is wanted.
Entry = tuple[str, Callable[[], np.ndarray]]


def read_vectors(file: Input, vocabulary: Sequence[str]) -> np.ndarray:
    """Return the vector in `file` of each word of `vocabulary`, or a row of zeros where it has none.

    A word's exact spelling wins over the same word in another case.
    """
    with tempfile.TemporaryDirectory() as scratch:
        plain = _only_file(unpacked(file, Path(scratch)))
        with plain.path.open("rb") as stream:
            is_fasttext = stream.read(4) == FASTTEXT_MAGIC
        reader = _word2vec_binary if plain.path.suffix.lower() == ".bin" else _text
        try:
            by_word = _choose(_fasttext(plain, vocabulary) if is_fasttext else reader(plain), vocabulary)
        except InputError:
            raise
        except (ValueError, struct.error) as error:
            raise InputError(f"{file} is cut short, or is not a file of word vectors: {error}") from None
    if not by_word:
        raise InputError(f"{file} has a vector for no word of this vocabulary.")
    absent = np.zeros_like(next(iter(by_word.values())))
    vectors = np.stack([by_word.get(word, absent) for word in vocabulary])
    if len(broken := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"{file}: the vector of {vocabulary[broken[0]]!r} is not finite.")
    return vectors


def _only_file(file: Input) -> Input:
    files = visible_files(file.path) if file.path.is_dir() else [file.path]
    if len(files) != 1:
        names = ", ".join(path.name for path in files[:10])
        raise InputError(f"{file} holds {len(files)} files. Name one as `member`: {names}")
    return file.below(files[0]) if file.path.is_dir() else file


def _choose(entries: Iterator[Entry], vocabulary: Sequence[str]) -> dict[str, np.ndarray]:
    wanted, exact, folded = set(vocabulary), {}, {}
    for word, vector in entries:
        if word in wanted and word not in exact:
            exact[word] = vector()
        elif (spelled := normalise(word)) in wanted and spelled not in folded:
            folded[spelled] = vector()
    return folded | exact


def _text(file: Input) -> Iterator[Entry]:
    stripped = (line.replace("\t", " ").strip(" \n") for line in file.lines())
    lines = ((number, line) for number, line in enumerate(stripped, 1) if line)
    first = list(islice(lines, SURVEYED))
    if not first:
        raise InputError(f"{file} is empty.")
    width = mode(_numbers_at_end(line) for _, line in first[1:] or first)
    header = re.fullmatch(r"(\d+) +(\d+)", first[0][1])
    if header and int(header[2]) != width == 1:
        header = None  # a number's own one-dimensional vector
    width, count = int(header[2]) if header else width, 0
    if not 0 < width <= MAX_WIDTH:
        raise InputError(
            f"{file}: each line must be a word and from 1 to {MAX_WIDTH:,} numbers, between spaces."
        )
    for number, line in chain(first[bool(header) :], lines):
        where, count = f"{file}, line {number}", count + 1
        word, _, numbers = line.partition(" ")
        if numbers.count(" ") != width - 1 or "  " in line:
            word, numbers = _split_spaced(line, width, where)
        yield word, partial(_parse, numbers, where)
    if header and count != int(header[1]):
        raise InputError(f"{file}: its header promises {header[1]} words, but it has {count}.")


def _numbers_at_end(line: str) -> int:
    fields = line.split(" ")[:0:-1]
    ends = (place for place, field in enumerate(filter(None, fields)) if not _DECIMAL.fullmatch(field))
    return next(ends, sum(map(bool, fields)))


def _split_spaced(line: str, width: int, where: str) -> tuple[str, str]:
    """Split `line` into its word and numbers. Some of GloVe's words hold spaces, such as `. . .`."""
    fields = list(filter(None, line.split(" ")))
    word = fields[:-width]
    if not word or (len(word) > 1 and not word[-1].isdigit() and _DECIMAL.fullmatch(word[-1])):
        raise InputError(f"{where}: expected a word and {width} numbers, but found {len(fields)} fields.")
    return " ".join(word), " ".join(fields[-width:])


def _parse(numbers: str, where: str) -> np.ndarray:
    try:
        return np.array(numbers.split(" "), np.float32)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None


def _mapped(file: Input) -> mmap.mmap:
    with file.path.open("rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def _word2vec_binary(file: Input) -> Iterator[Entry]:
    data = _mapped(file)
    count, width = map(int, data[: (start := data.find(b"\n", 0, 64) + 1)].split())
    for _ in range(count):
        space = data.find(b" ", start)
        if space < 0 or width < 1 or space + 4 * width >= len(data):
            raise ValueError(f"its header promises {count} words")
        # The original tool cuts long words in mid-character.
        word = data[start:space].lstrip(b"\n").decode(file.encoding, "replace")
        yield word, partial(_rows, data, space + 1, width, [0])
        start = space + 1 + 4 * width


def _fasttext(file: Input, vocabulary: Sequence[str]) -> Iterator[Entry]:
    """Yield an entry for each word of `vocabulary` that a binary fastText model can embed.

    A word's vector is the mean of its own row, if it has one, and its character n-grams' rows.
    """
    from gensim.models.fasttext import ft_ngram_hashes

    data = _mapped(file)
    width, buckets, shortest, longest, entries, words, pruned = struct.unpack_from("<8xi28x3i12x2i12xq", data)
    start, wanted, rows = 92, set(vocabulary), {}
    for row in range(entries):
        if (end := data.find(b"\0", start)) < 0:
            raise ValueError(f"its header promises {entries} words")
        if row < words and (word := data[start:end].decode("utf-8", "replace")) in wanted:
            rows[word] = [row]
        start = end + 10
    if pruned > 0 or struct.unpack_from("<?", data, start)[0]:
        raise InputError(f"{file} is a quantised fastText model. Use its .bin or .vec file.")
    for word in vocabulary:
        grams = ft_ngram_hashes(word, shortest, longest, buckets) if buckets and longest else []
        if chosen := rows.get(word, []) + [words + gram for gram in grams]:
            yield word, partial(_rows, data, start + 17, width, chosen)


def _rows(data: mmap.mmap, start: int, width: int, rows: list[int]) -> np.ndarray:
    """Return the mean of these `rows` of the float32 matrix at byte `start`."""
    return np.mean([np.frombuffer(data, "<f4", width, start + 4 * width * row) for row in rows], axis=0)
