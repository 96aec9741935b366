"""Classes that are paths, such as `Core > Graphics`. A row can then get a shorter path that is safer."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.cells import PATH_SEPARATOR
from reprlab.metrics.labels import indicator


def prefixes(path: str) -> list[str]:
    """Return a `path` cut after each of its steps, from coarse to fine."""
    return list(accumulate(path.split(PATH_SEPARATOR), lambda start, step: start + PATH_SEPARATOR + step))


def are_paths(classes: Sequence[str]) -> bool:
    """Return whether most `classes` are paths, and some of them share their first step."""
    firsts = [prefixes(name)[0] for name in classes if PATH_SEPARATOR in name]
    return len(firsts) > max(len(classes) / 2, len(set(firsts)))


class Levels:
    """The tree of `classes`. Its nodes are the classes, in their order, and then their other prefixes."""

    def __init__(self, classes: Sequence[str]) -> None:
        paths = list(map(prefixes, classes))
        self.nodes = list(dict.fromkeys([*classes, *(node for path in paths for node in path)]))
        # Whether each class lies under each node.
        self.members: csr_array = indicator(paths, self.nodes)
        places = {node: place for place, node in enumerate(self.nodes)}
        self.parents = np.array([[-1, *map(places.get, prefixes(node))][-2] for node in self.nodes])
        self.depth = max(map(len, paths))

    def descend(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Go down the tree for each row, always to the likeliest child.

        Returns:
            A column per level of the nodes on the way, and one of their probabilities. A node's is the sum of
            its classes'. A short path repeats its last node.
        """
        totals, nodes = probabilities @ self.members, [np.full(len(probabilities), -1)]
        for _ in range(self.depth):
            is_child = self.parents == nodes[-1][:, None]
            nodes.append(
                np.where(is_child.any(axis=1), np.where(is_child, totals, -1).argmax(axis=1), nodes[-1])
            )
        path = np.column_stack(nodes[1:])
        return path, np.take_along_axis(totals, path, axis=1)
