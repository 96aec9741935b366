"""Labels as sparse 0/1 matrices."""

from collections import Counter
from collections.abc import Sequence

from scipy.sparse import csr_array

from reprlab.data.packed import Packed


def indicator(labels: Sequence[Sequence[str]], classes: Sequence[str]) -> csr_array:
    """Return a 0/1 matrix with a row for each list in `labels` and a column for each of `classes`."""
    places = {label: place for place, label in enumerate(classes)}
    return Packed.from_lists([places[label] for label in row] for row in labels).to_sparse(len(classes))


def looks_like_ids(labels: Sequence[Sequence[str]]) -> bool:
    """Return whether nearly every one of many rows has `labels` of its own, as a column of ids would."""
    sizes = Counter(label for row in labels for label in row)
    rows = sum(map(bool, labels))
    return rows >= 100 and sum(all(sizes[label] == 1 for label in row) for row in labels if row) > 0.9 * rows
