"""Themes that last from run to run. Each is anchored by some of its rows, so any model can find it again."""

import base64
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from pathlib import Path

import numpy as np

from reprlab.data.corpus import Corpus, Split
from reprlab.data.non_answers import shaping_rows, wording_hash
from reprlab.errors import InputError
from reprlab.files import read_versioned, write_json
from reprlab.metrics.hierarchy import small_clusters
from reprlab.metrics.retrieval import unit_rows
from reprlab.models.base import Model, require_readout
from reprlab.topics import wording
from reprlab.topics.emerging import ROWS_PER_CLUSTER, emerging_groups
from reprlab.topics.group import Group
from reprlab.topics.naming import distinct_names
from reprlab.topics.reading import add_names_and_bars
from reprlab.topics.readout import Readout, picked
from reprlab.topics.terms import Terms
from reprlab.topics.units import MISFIT_SHARE
from reprlab.topics.vectors import text_vectors

FORMAT_VERSION = 1
# The rows that anchor one small cluster.
MOST_ANCHORS = 100


@dataclass
class Theme:
    """One theme, by its number. Its name is kept apart, where a person can change it."""

    topic: int
    # For each of its small clusters, the hashes of the rows that anchor it, as `_packed` spells them.
    anchors: list[str]
    # Whether the last new rows brought it.
    new: bool = False


@dataclass
class Frame:
    """A corpus's themes, and the rows that had been seen when they were last brought up to date."""

    themes: list[Theme] = field(default_factory=list)
    seen: str = ""

    @classmethod
    def read(cls, path: Path) -> "Frame":
        """Return the frame that `write` wrote to `path`."""
        stored = read_versioned(path, "file of themes", FORMAT_VERSION)
        try:
            return cls([Theme(**theme) for theme in stored["themes"]], stored["seen"])
        except (KeyError, TypeError) as error:
            raise InputError(
                f"{path} is damaged: {error}. Restore it from git, or delete it to start anew."
            ) from None

    def write(self, path: Path) -> None:
        """Write it to `path` as JSON. It holds hashes of rows, and no row's text."""
        write_json(path, {"format_version": FORMAT_VERSION, **asdict(self)})

    def has_seen(self, corpus: Corpus) -> bool:
        """Return whether it is up to date with the rows of `corpus`."""
        return self.seen == _packed(
            _hashes([text for split in corpus.splits.values() for text in split.texts])
        )


class Framing:
    """A `corpus` as a `model` with topics sees it, in which frames are made, updated and found again."""

    def __init__(self, model: Model, corpus: Corpus) -> None:
        whole = reduce(Split.followed_by, filter(len, corpus.splits.values()))
        self.model, self.found, self.texts = model, require_readout(model), whole.texts
        self.split = whole.take(shaping_rows(self.texts))
        self.vectors = text_vectors(model, self.split.texts, self.found.centre)
        self.hashes = _hashes(self.split.texts)
        # Copies count once.
        self.distinct = np.unique(self.hashes, return_index=True)[1]

    def first_frame(self, count: int | None) -> tuple[Frame, dict[int, str]]:
        """Return the frame of the model's own topics at that `count`, largest first, and their names."""
        readout = self.found.at(count and min(count, self.found.most_topics))
        nearest = (self.vectors[self.distinct] @ readout.directions.T).argmax(axis=1)
        table = readout.counted(self.model, self.texts).table(1, None)
        themes, numbers = [Theme(number, []) for number in table.index], np.argsort(table["topic"].to_numpy())
        for direction in np.unique(nearest):
            themes[numbers[readout.owners[direction]]].anchors.append(
                self._anchors(self.distinct[nearest == direction])
            )
        return Frame(themes, _packed(_hashes(self.texts))), dict(enumerate(table["name"]))

    def updated(self, frame: Frame, taken: list[str]) -> tuple[Frame, dict[int, str]]:
        """Return a `frame` with its lost anchors replaced, and with any themes that new rows have brought.

        The names of those are returned too. They are unlike the `taken` ones.
        """
        directions, owners = self._directions(frame)
        vectors, hashes = self.vectors[self.distinct], self.hashes[self.distinct]
        nearest, is_new = (vectors @ directions.T).argmax(axis=1), ~np.isin(hashes, _unpacked(frame.seen))
        groups = emerging_groups(vectors, is_new, directions)
        stays = ~np.isin(np.arange(len(hashes)), np.concatenate([np.zeros(0, int), *groups]))
        themes = [Theme(theme.topic, [], theme.new and not is_new.any()) for theme in frame.themes]
        for place, before in enumerate(
            _unpacked(anchors) for theme in frame.themes for anchors in theme.anchors
        ):
            kept = np.flatnonzero(np.isin(hashes, before) & stays)
            # New rows join while there is room, so that a cluster outlives a window of rows.
            joining = np.flatnonzero((nearest == place) & stays & is_new)[: MOST_ANCHORS - len(kept)]
            anchors = hashes[np.append(kept, joining)] if len(kept) else before
            themes[owners[place]].anchors.append(_packed(anchors))
        first = max(theme.topic for theme in themes) + 1
        added = [
            Theme(first + n, self._clustered(self.distinct[rows]), True) for n, rows in enumerate(groups)
        ]
        frame, places = (
            Frame(themes + added, _packed(_hashes(self.texts))),
            range(len(themes), len(themes + added)),
        )
        if not added:
            return frame, {}
        described = self._described(
            frame, {theme.topic: str(theme.topic) for theme in frame.themes}, needs_names=True
        )
        names = distinct_names([described.topics[place] for place in places], taken)
        return frame, {theme.topic: name for theme, name in zip(added, names, strict=True)}

    def readout(self, frame: Frame, names: dict[int, str]) -> Readout:
        """Return the themes of a `frame` under these `names`. Equal names merge, and no name drops."""
        return self._described(frame, names, needs_names=False).counted(self.model, self.texts)

    def _described(self, frame: Frame, names: dict[int, str], *, needs_names: bool) -> Readout:
        """Like `readout`, without the sizes. With `needs_names`, each theme gets possible names."""
        lasting: dict[str, dict] = {}
        for theme in (theme for theme in frame.themes if theme.topic in names):
            merged = lasting.setdefault(
                names[theme.topic], {"topic": theme.topic, "name": names[theme.topic], "new": True}
            )
            merged["new"] &= theme.new
        if not lasting:
            raise InputError("Every theme has been dropped. Give at least one a name.")
        places, (directions, owners) = {name: n for n, name in enumerate(lasting)}, self._directions(frame)
        owners = np.array([places.get(names.get(theme.topic, ""), len(places)) for theme in frame.themes])[
            owners
        ]
        # A theme that has gone quiet keeps a direction, which no text is near.
        quiet = np.setdiff1d(np.arange(len(places)), owners)
        directions, owners = np.pad(directions, ((0, len(quiet)), (0, 0))), np.append(owners, quiet)
        cosines = self.vectors @ directions.T
        nearest, terms = cosines.argmax(axis=1), Terms.of(self.split, self.model.schema)
        readout = replace(
            self.found, topics=[Group(0, [], {}, [])] * len(places), directions=directions, owners=owners,
            weights=np.bincount(nearest, minlength=len(owners)), lasting=list(lasting.values()),
            preferred=None, tree=None, training_texts=None,
        )  # fmt: skip
        # The model's own threshold was for its own clusters. No theme may lose more than a tenth of its rows.
        strengths = cosines.max(axis=1)
        lowest = min(
            np.quantile(strengths[owners[nearest] == place], 0.1) for place in np.unique(owners[nearest])
        )
        readout.threshold = float(
            min(lowest, self.found.threshold if self.found.tree else np.quantile(strengths, MISFIT_SHARE))
        )
        members = [np.flatnonzero(owners[nearest] == place) for place in range(len(places))]
        members = [
            rows[np.argsort(-self.vectors[rows] @ centre, kind="stable")]
            for rows, centre in zip(members, readout.centres, strict=True)
        ]
        found = (wording.distinctive_words(terms.presence[rows].sum(axis=0), terms) for rows in members)
        words = picked([[terms.words[word] for word in ids] for ids in found], terms)
        columns = self.split.ids, self.split.written, self.split.groups
        readout.topics = [
            replace(Group.describe(top, rows, *columns), typical=[])
            for top, rows in zip(words, members, strict=True)
        ]
        below = [np.flatnonzero(owners == place) for place in range(len(places))]
        add_names_and_bars(
            self.model, readout, readout.topics, below, self.split, self.vectors, needs_names=needs_names
        )
        return readout

    def _directions(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean of today's anchors of each small cluster, and the place of its theme."""
        hashes, sums, owners = self.hashes[self.distinct], [], []
        for place, theme in enumerate(frame.themes):
            sums += [
                self.vectors[self.distinct[np.isin(hashes, _unpacked(a))]].sum(axis=0) for a in theme.anchors
            ]
            owners += [place] * len(theme.anchors)
        if not np.any(sums):
            raise InputError(
                "No row that anchors a theme is left. To start anew, delete the files in themes/."
            )
        return np.asarray(unit_rows(np.reshape(sums, (-1, self.vectors.shape[1])))), np.array(owners, int)

    def _clustered(self, rows: np.ndarray) -> list[str]:
        """Return the anchors of a few small clusters of these `rows`."""
        centres = small_clusters(self.vectors[rows], int(np.clip(len(rows) // ROWS_PER_CLUSTER, 1, 5)), 0)
        nearest = (self.vectors[rows] @ centres.T).argmax(axis=1)
        return [self._anchors(rows[nearest == cluster]) for cluster in np.unique(nearest)]

    def _anchors(self, rows: np.ndarray) -> str:
        return _packed(np.sort(self.hashes[rows])[:MOST_ANCHORS])


def _hashes(texts: list[str]) -> np.ndarray:
    return np.array([wording_hash(text) >> 16 for text in texts], "<u4")


def _packed(hashes: np.ndarray) -> str:
    return base64.b64encode(np.unique(hashes).astype("<u4").tobytes()).decode()


def _unpacked(packed: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(packed), "<u4")
