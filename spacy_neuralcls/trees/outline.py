"""A Doc's trees in a form that is quick to walk."""

from bisect import bisect_left
from collections.abc import Iterator

from spacy.tokens import Doc, Span

from .shapes import Bounds
from .spans import locate_trees, read_tags, word_positions


class Outline:
    """A Doc's trees, to be walked. A node is its token bounds, and so is each word.

    It holds no strong reference to the Doc.
    """

    def __init__(self, doc: Doc, key: str) -> None:
        trees = locate_trees(doc, key)
        self.words = words = word_positions(doc)
        self.tags = dict(zip(words, read_tags(doc, key), strict=True))
        self._group, self._sizes = doc.spans[key], (len(doc), len(doc.spans[key]))
        self.labels: dict[Bounds, list[str]] = {(i, i + 1): [] for i in words}
        for first, tree in trees:
            for start, end, label in tree.constituents:
                node = words[first + start], words[first + end - 1] + 1
                self.labels.setdefault(node, []).append(label)
        self.children: dict[Bounds, list[Bounds]] = {node: [] for node in self.labels}
        self.parents: dict[Bounds, Bounds] = {}
        stack: list[Bounds] = []
        for node in sorted(self.labels, key=lambda node: (node[0], -node[1])):
            while stack and stack[-1][1] <= node[0]:
                stack.pop()
            if stack:
                self.parents[node] = stack[-1]
                self.children[stack[-1]].append(node)
            stack.append(node)

    def describes(self, doc: Doc, key: str) -> bool:
        """Whether the Doc still has the trees and tokens that this was made from."""
        is_same = doc.spans.get(key) is self._group
        return is_same and self._sizes == (len(doc), len(self._group or ()))

    def find(self, span: Span) -> Bounds | None:
        """Find the node over the span's words, or `None` if it is all whitespace."""
        first, end = (bisect_left(self.words, i) for i in (span.start, span.end))
        if first == end:
            return None
        node = self.words[first], self.words[end - 1] + 1
        if node not in self.labels:
            raise ValueError(f"The span {span.text[:60]!r} is not a constituent.")
        return node

    def walk(self, node: Bounds) -> Iterator[Bounds]:
        """Yield the node and all below it, each parent before its children."""
        pending = [node]
        while pending:
            yield (node := pending.pop())
            pending += reversed(self.children[node])
