"""Trees to and from NLTK's, which spell words as a treebank does."""

from typing import Any

from .brackets import TRACE
from .escapes import escape, unescape
from .tree import Constituent, Tree


def to_nltk(tree: Tree) -> Any:
    """Convert a `Tree` to an `nltk.Tree`."""
    if not isinstance(tree, Tree):
        raise ValueError(f"Expected one Tree, but found a {type(tree).__name__}.")
    try:
        from nltk import Tree as NltkTree
    except ImportError:
        raise ImportError("to_nltk needs NLTK. Run: pip install nltk") from None
    roots: list[Any] = []
    # Each open node's end, and the list that takes its children.
    stack = [(len(tree.words) + 1, roots)]
    nodes = list(reversed(tree.constituents))
    for i, word in enumerate(tree.words):
        while stack[-1][0] <= i:
            stack.pop()
        while nodes and nodes[-1].start == i:
            _, end, label = nodes.pop()
            stack[-1][1].append(NltkTree(label, []))
            stack.append((end, stack[-1][1][-1]))
        stack[-1][1].append(escape(word))
    return roots[0]


def from_nltk(tree: Any) -> Tree:
    """Convert an `nltk.Tree` to a `Tree`, without traces or escapes such as -LRB-."""
    words: list[str] = []
    nodes: list[Constituent] = []
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, _End):
            nodes[item] = nodes[item]._replace(end=len(words))
        elif isinstance(item, str):
            words.append(unescape(item))
        elif not callable(getattr(item, "label", None)):
            raise ValueError(
                f"Expected an nltk.Tree or a word, but found {item!r:.60}."
            )
        elif item.label() != TRACE:
            pending += [_End(len(nodes)), *reversed(item)]
            nodes.append(Constituent(len(words), len(words), str(item.label())))
    return Tree(tuple(words), tuple(node for node in nodes if node.end > node.start))


class _End(int):
    """Marks where the node with this index ends."""
