"""Find the texts that repeat each other: copies, forwards, replies that quote, and small edits.

The method and its limits are in docs/corpora.md. Time and memory grow linearly with the number of words.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from reprlab.data.packed import Packed
from reprlab.data.vocabulary import Tokenised
from reprlab.data.words import normalise, unicode_words

# A text is a near-copy if one other text holds this share of its runs of three words, by weight.
# A run weighs one over the number of texts that hold it, but at most a half, so a footer counts for little.
CONTAINED_SHARE = 0.75
# Less than this in common may be chance: three runs, which is five words, and their total weight.
FEWEST_RUNS, LEAST_WEIGHT = 3, 0.1
# What more texts than this hold is boilerplate. It links nothing, which also bounds the work for each run.
MOST_HOLDERS = 50
# A few words that end more other messages than this are a sign-off, such as "Thanks", and no quoted ticket.
MOST_REPLIES = 3
BLOCK_TEXTS = 20_000
_QUOTED_LINE = re.compile(r"^>[> ]*+(.+)", re.MULTILINE)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def wording(text: str) -> str:
    """Return `text` without what copies differ in: case, spacing and punctuation."""
    return " ".join(unicode_words(text)) or " ".join(normalise(text).split())


def digest(content: str | bytes) -> int:
    """Return a 64-bit hash of `content` that is the same in every process."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little")


def copy_groups(texts: Sequence[str]) -> np.ndarray:
    """Return a group number for each of `texts`. Copies and near-copies share one, at any remove."""
    places: dict[int, int] = {}
    owners = np.empty(len(texts), np.int64)

    def distinct_texts() -> Iterator[str]:
        for row, text in enumerate(texts):
            known, words = len(places), wording(text)
            owners[row] = places.setdefault(digest(words), known)
            if owners[row] == known:
                yield words

    documents = Tokenised.from_texts(distinct_texts(), str.split).documents
    links = np.vstack([_quotations(texts, owners, places), *_containments(documents)])
    return _components(links, len(places))[owners]


def numbered(values: Iterable[Hashable]) -> np.ndarray:
    """Return a group number for each of `values`. Equal ones share it, but each blank has its own."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value or object(), len(numbers)) for value in values], np.int64)


def joined(*groupings: np.ndarray) -> np.ndarray:
    """Return the groups in which rows end up together if any of the `groupings` puts them together."""
    rows, links = np.arange(len(groupings[0])), []
    for groups in groupings:
        _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
        links.append(np.column_stack([rows, firsts[members]]))
    return _components(np.vstack(links), len(rows))


def _components(links: np.ndarray, count: int) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), (count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def _quotations(texts: Sequence[str], owners: np.ndarray, places: dict[int, int]) -> np.ndarray:
    """Link a text to one that it ends with or quotes, as in `Fwd: Lost card`, however short that is."""
    endings: defaultdict[int, set[int]] = defaultdict(set)
    # For each short ending, the texts that are mostly about something else.
    signed: defaultdict[int, set[int]] = defaultdict(set)
    for text, owner in zip(texts, owners.tolist(), strict=True):
        start, quoted = max(map(text.rfind, ":：>\n")), _QUOTED_LINE.findall(text) if ">" in text else []
        tail = [text[start + 1 :]] if start >= 0 else []
        for piece in quoted + tail:
            key = digest(words := wording(piece))
            is_short = words.count(" ") <= FEWEST_RUNS
            # Two replies that quote one line belong together, also when the corpus lacks what they quote.
            if key in places or (piece in quoted[:1] and not is_short):
                endings[key] |= {owner, places.get(key, owner)}
                signed[key] |= {owner} if is_short and 2 * len(piece) < len(text) else set()
    for key, members in signed.items():
        endings[key] -= members if len(members) > MOST_REPLIES else set()
    threads = (sorted(members) for members in endings.values() if 1 < len(members) <= MOST_HOLDERS)
    return np.array([(first, other) for first, *rest in threads for other in rest], np.int64).reshape(-1, 2)


def _containments(documents: Packed) -> Iterator[np.ndarray]:
    """Yield pairs of documents of which the second holds most of the first."""
    from scipy.sparse import csr_array

    totals, owners, holders = _shared_runs(documents)
    runs, weights = np.repeat(np.arange(len(holders)), holders), np.repeat(1 / holders, holders)
    needed = np.maximum(CONTAINED_SHARE * totals, LEAST_WEIGHT)
    # Most texts have too many runs of their own to be a copy of anything.
    candidates = np.flatnonzero(np.bincount(owners, weights, len(documents)) >= needed)
    # One product gives both sums: the real part is the shared weight, and the imaginary part counts runs.
    weighted = csr_array(
        ((weights + 1j).astype(np.complex64), (owners, runs)), (len(documents), len(holders))
    )
    by_run = csr_array((np.ones(len(owners), np.complex64), (runs, owners)), weighted.shape[::-1])
    for start in range(0, len(candidates), BLOCK_TEXTS):
        rows = candidates[start : start + BLOCK_TEXTS]
        shared = (weighted[rows] @ by_run).tocoo()
        inner = rows[shared.row]
        is_held = (shared.data.real >= needed[inner] - 1e-6) & (shared.data.imag >= FEWEST_RUNS)
        yield np.column_stack([inner, shared.col])[is_held & (inner != shared.col)]


def _shared_runs(documents: Packed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weight of each document's runs; and for the runs that link, who holds each and how many."""
    totals, linking = np.zeros(len(documents)), []
    for parts in _runs_by_bucket(documents):
        hashes, owners = map(np.concatenate, zip(*parts, strict=True))
        parts.clear()
        order = np.argsort(hashes, kind="stable")
        hashes, owners = hashes[order], owners[order]
        is_new = np.ones(len(hashes), bool)  # a run that a document repeats counts once
        is_new[1:] = (hashes[1:] != hashes[:-1]) | (owners[1:] != owners[:-1])
        holders, owners = np.unique(hashes[is_new], return_counts=True)[1], owners[is_new]
        totals += np.bincount(owners, np.repeat(1 / holders.clip(2), holders), len(totals))
        links = (holders > 1) & (holders <= MOST_HOLDERS)
        linking.append((owners[np.repeat(links, holders)], holders[links]))
    owners, holders = map(np.concatenate, zip(*linking, strict=True))
    return totals, owners, holders


def _runs_by_bucket(documents: Packed) -> list[list[tuple[np.ndarray, np.ndarray]]]:
    """Hash each run of three words, with its document. Sixteen buckets are sorted in turn, to save memory."""
    buckets, first = [[(np.zeros(0, np.uint64), np.zeros(0, np.int32))] for _ in range(16)], 0
    for chunk in documents.chunks():
        words, owners = chunk.tokens.astype(np.uint64), (chunk.owners + first).astype(np.int32)
        is_whole = owners[:-2] == owners[2:]
        hashes = (((words[:-2] * _MIXER + words[1:-1]) * _MIXER + words[2:]) * _MIXER)[is_whole]
        owners, first, places = owners[:-2][is_whole], first + len(chunk), hashes >> np.uint64(60)
        for place, bucket in enumerate(buckets):
            bucket.append((hashes[places == place], owners[places == place]))
    return buckets
