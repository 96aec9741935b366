"""Labels as sparse 0/1 matrices."""

from collections.abc import Sequence

from scipy.sparse import csr_array

from reprlab.data.packed import Packed


def indicator(labels: Sequence[Sequence[str]], classes: Sequence[str]) -> csr_array:
    """Return a 0/1 matrix with a row for each list in `labels` and a column for each of `classes`."""
    places = {label: place for place, label in enumerate(classes)}
    return Packed.from_lists([places[label] for label in row] for row in labels).to_sparse(len(classes))
