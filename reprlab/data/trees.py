"""Bracketed trees, such as `(3 (2 very) (4 good))`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from reprlab.errors import InputError

MAX_DEPTH = 500
NO_LABEL = "_"
# Only ASCII spaces part words: the Sentiment Treebank has leaves with a no-break space inside.
_TOKEN = re.compile(r"[()]|[^() \t\r\n]+")


@dataclass(frozen=True)
class Tree:
    """A tree as lists with an entry per node. Children come before their parent, and the root is last."""

    labels: list[str]
    # Empty for a leaf.
    children: list[list[int]]
    # Empty for a node that is not a leaf.
    words: list[str]

    @property
    def text(self) -> str:
        """Return the words of the leaves, joined by spaces."""
        return " ".join(filter(None, self.words))


def parse(text: str, where: str = "A tree") -> Tree:
    """Return the tree that `text` writes in brackets. Error messages name it as `where`.

    A node is `(label word)` or `(label child ...)`. The label of one with children may be left out.
    """
    tree = Tree([], [], [])
    # For each open bracket, its bare tokens and its finished children.
    opened: list[tuple[list[str], list[int]]] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if not opened and (token != "(" or tree.labels):
            raise InputError(f"{where}: {token!r:.40} stands outside the brackets. Write one tree per line.")
        if token == "(":
            if len(opened) == MAX_DEPTH:
                raise InputError(f"{where}: nested past the limit of {MAX_DEPTH} levels.")
            opened.append(([], []))
        elif token != ")":
            opened[-1][0].append(token)
        else:
            bare, children = opened.pop()
            if len(bare) > 1 if children else len(bare) < 2:
                raise InputError(
                    f"{where}, character {match.end()}: a node must be (label word) or (label child ...)."
                )
            tree.labels.append(bare[0] if bare else NO_LABEL)
            tree.children.append(children)
            tree.words.append(" ".join(bare[1:]))
            if opened:
                opened[-1][1].append(len(tree.labels) - 1)
    if opened or not tree.labels:
        raise InputError(
            f"{where}: {len(opened)} brackets are never closed." if opened else f"{where} is empty."
        )
    return tree


def flat_tree(words: list[str]) -> Tree:
    """Return a tree with no labels, whose root has all of `words` as its children."""
    return Tree([NO_LABEL] * (len(words) + 1), [*([] for _ in words), list(range(len(words)))], [*words, ""])


def written(tree: Tree, rename: Callable[[str], str | None] = str) -> str:
    """Return `tree` on one line, each label passed to `rename`. Spaces and brackets in labels become `_`."""
    parts, waiting = [], [len(tree.labels) - 1]
    while waiting:
        node = waiting.pop()
        if node < 0:
            parts.append(")")
            continue
        label = re.sub(r"[()\s]", "_", rename(tree.labels[node]) or NO_LABEL)
        parts.append(f" ({label} {tree.words[node]}".rstrip(" "))
        waiting += [-1, *reversed(tree.children[node])]
    return "".join(parts).lstrip(" ")
