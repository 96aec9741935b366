"""Nearest vectors by cosine: exactly for a small set, and through a FAISS inverted file for a large one."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from reprlab.metrics.neighbours import nearest

# Exact search reads every cell for each query, which from here on takes a noticeable time.
EXACT_CELLS = 50_000_000
TARGET_RECALL, TUNING_QUERIES = 0.97, 300


class Index:
    """Unit vectors, ready to be searched. `build` makes one, and `open` reads what `save` wrote."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    @classmethod
    def build(cls, rows: np.ndarray, exact_cells: int | None = None) -> "Index":
        """Index unit `rows`. With more than `exact_cells` numbers in all, searches are approximate."""
        if rows.size <= (exact_cells or EXACT_CELLS):
            return cls(rows)
        import faiss

        rng, lists = np.random.default_rng(0), 2 * int(len(rows) ** 0.5)
        index: Any = faiss.index_factory(rows.shape[1], f"IVF{lists},SQfp16", faiss.METRIC_INNER_PRODUCT)
        index.cp.min_points_per_centroid = 1
        index.train(rows[rng.permutation(len(rows))[: 40 * lists]])
        index.add(rows)
        # It reads more lists until rows of its own find their neighbours, themselves aside.
        own = rng.permutation(len(rows))[:TUNING_QUERIES]
        tenth = np.einsum("ij,ij->i", rows[own], rows[nearest(rows[own], rows, 10, own)[:, -1]])
        while index.nprobe < lists:
            if (index.search(rows[own], 11)[0][:, 1:] >= tenth[:, None] - 1e-4).mean() >= TARGET_RECALL:
                break
            index.nprobe = min(lists, index.nprobe + 1 + index.nprobe // 3)
        return cls(index)

    def search(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the places and cosines of the `count` rows nearest to each of the unit `queries`, or -1."""
        if not isinstance(rows := self.contents, np.ndarray):
            cosines, places = rows.search(np.ascontiguousarray(queries, np.float32), min(count, rows.ntotal))
            return places, cosines
        places = nearest(queries, rows, min(count, len(rows)))
        return places, np.array(
            [rows[own] @ query for own, query in zip(places, queries, strict=True)]
        ).reshape(places.shape)

    def save(self, path: Path) -> None:
        if isinstance(self.contents, np.ndarray):
            with path.open("wb") as file:
                np.save(file, self.contents)
        else:
            import faiss

            faiss.write_index(self.contents, str(path))

    @classmethod
    def open(cls, path: Path) -> "Index | None":
        """Map the index that was saved at `path`, or return None if it is damaged."""
        with suppress(OSError, ValueError, EOFError):
            return cls(np.load(path, mmap_mode="r"))
        import faiss

        with suppress(RuntimeError):
            return cls(faiss.read_index(str(path), faiss.IO_FLAG_MMAP))
        return None
