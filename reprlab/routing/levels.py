"""Classes that are paths, such as `Core > Graphics`. A row can then get a shorter path that is safer."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from reprlab.data.cells import PATH_SEPARATOR, prefixes
from reprlab.metrics.labels import indicator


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
        """Go down the tree for each row, to the likeliest child, unless the node's own class is likelier.

        Returns:
            A column per level of the nodes on the way, and one of their probabilities. A node's is the sum of
            its classes'. A short path repeats its last node.
        """
        totals, nodes = probabilities @ self.members, [np.full(len(probabilities), -1)]
        # The root, -1, and the nodes that are no class have no probability of their own.
        own = np.pad(probabilities, ((0, 0), (0, len(self.nodes) + 1 - probabilities.shape[1])))
        for _ in range(self.depth):
            children = np.where(self.parents == nodes[-1][:, None], totals, -1)
            stays = own[np.arange(len(own)), nodes[-1]] > children.max(axis=1)
            nodes.append(np.where(stays, nodes[-1], children.argmax(axis=1)))
        path = np.column_stack(nodes[1:])
        return path, np.take_along_axis(totals, path, axis=1)
