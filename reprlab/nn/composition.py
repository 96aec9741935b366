"""Binary trees as arrays, and composing many of them at once, a level at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from reprlab.data.trees import Tree


@dataclass(frozen=True)
class Binary:
    """A binary tree. Its leaves come first, each other node joins two earlier ones, and the root is last."""

    leaves: list[list[int]]
    # A row per join: its left child, its right child and its height.
    joins: np.ndarray
    # A row per label: its node and its class.
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.leaves) + len(self.joins)


def binarised(tree: Tree, word_ids: Callable[[str], list[int]], classes: Mapping[str, int]) -> Binary:
    """Return `tree` as a binary tree, its leaves mapped by `word_ids` and its labels by `classes`.

    Many children are joined pairwise, in rounds. An only child stands for its parent.
    """
    leaves = [
        word_ids(word) for word, children in zip(tree.words, tree.children, strict=True) if not children
    ]
    heights, joins, next_leaf = [0] * len(leaves), [], iter(range(len(leaves)))
    places: list[int] = []

    def join(left: int, right: int) -> int:
        heights.append(1 + max(heights[left], heights[right]))
        joins.append((left, right, heights[-1]))
        return len(heights) - 1

    for children in tree.children:
        nodes = [places[child] for child in children] or [next(next_leaf)]
        while len(nodes) > 1:
            nodes = [
                join(*nodes[i : i + 2]) if i + 1 < len(nodes) else nodes[i] for i in range(0, len(nodes), 2)
            ]
        places.append(nodes[0])
    labels = [
        (place, classes[label]) for place, label in zip(places, tree.labels, strict=True) if label in classes
    ]
    return Binary(leaves, np.array(joins, np.int64).reshape(-1, 3), np.array(labels, np.int64).reshape(-1, 2))


def compose(trees: Sequence[Binary], leaf_states: Tensor, cell: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Return the state of every node of `trees`, tree after tree.

    `leaf_states` has the leaves' states in that order, and `cell` makes a parent's from its two children's.
    """
    starts = np.cumsum([0, *map(len, trees)])
    is_join = np.concatenate([np.arange(len(tree)) >= len(tree.leaves) for tree in trees])
    joins = np.concatenate([tree.joins + np.array([s, s, 0]) for tree, s in zip(trees, starts, strict=False)])
    # Nodes are stored by height, so that each level is one slice.
    heights = np.zeros(len(is_join), np.int64)
    heights[is_join] = joins[:, 2]
    places = np.argsort(np.argsort(heights, kind="stable"))
    children = torch.tensor(
        places[joins[np.argsort(joins[:, 2], kind="stable"), :2]], device=leaf_states.device
    )
    states, done = F.pad(leaf_states, (0, 0, 0, len(joins))), len(leaf_states)
    for level in children.split(np.bincount(heights)[1:].tolist()) if len(joins) else ():
        states[done : done + len(level)] = cell(*F.embedding(level, states).unbind(1))
        done += len(level)
    return states.index_select(0, torch.tensor(places, device=states.device))
