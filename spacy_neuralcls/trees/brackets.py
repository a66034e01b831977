"""Trees to and from the Penn Treebank's bracket notation."""

import re
from collections.abc import Iterator

from .escapes import escape, escape_label, penn_words, unescape
from .tree import Constituent, Tree

# Only ASCII spaces separate atoms: a no-break space is part of its word.
_TOKEN = re.compile(r"\(\s*([^\s()]*)|\)|[^\s()]+", re.ASCII)
# The copyright notice at the head of some of the Penn Treebank's files.
_BANNER = re.compile(r"^[ \t]*\*x\*.*\*x?\*?[ \t\r]*$", re.MULTILINE)
TRACE = "-NONE-"


class BracketError(ValueError):
    """Text that is not well-formed brackets. `line` counts from 1."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


def parse_trees(text: str) -> list[Tree]:
    """Read every tree in Penn Treebank brackets, which may be laid out in any way.

    Traces, and nodes left with no words, are dropped.
    """
    return [tree for _, tree in parse_numbered_trees(text)]


def parse_numbered_trees(text: str) -> Iterator[tuple[int, Tree]]:
    """Yield each tree with the line on which it begins."""
    text = _BANNER.sub("", text)
    words: list[str] = []
    nodes: list[Constituent] = []
    unclosed: list[int] = []
    line, counted = 1, 0
    for match in _TOKEN.finditer(text):
        token, label = match[0], match[1]
        if not unclosed:
            line += text.count("\n", counted, match.start())
            counted = match.start()
            if token == ")":
                raise BracketError(line, "')' closes nothing")
            if label is None:
                raise BracketError(line, f"{token[:40]!r} stands outside any tree")
        if label is not None:
            unclosed.append(len(nodes))
            nodes.append(Constituent(len(words), len(words), label))
        elif token == ")":
            i = unclosed.pop()
            nodes[i] = Constituent(nodes[i].start, len(words), nodes[i].label)
            if not unclosed:
                if not words:
                    raise BracketError(line, "the tree that begins here has no words")
                filled = tuple(node for node in nodes if node.end > node.start)
                yield line, Tree(tuple(words), filled)
                words, nodes = [], []
        elif nodes[unclosed[-1]].label != TRACE:
            words.append(unescape(token))
    if unclosed:
        raise BracketError(
            line, f"the tree that begins here lacks {len(unclosed)} closing bracket(s)"
        )


def format_tree(tree: Tree, *, ptb: bool = False) -> str:
    """Write a tree on one line, in a form that `parse_trees` reads back.

    With `ptb`, quotes, dashes and other marks are spelt as in the Penn Treebank.
    """
    labels: list[list[str]] = [[] for _ in tree.words]
    closings = [0] * len(tree.words)
    for start, end, label in tree.constituents:
        labels[start].append(escape_label(label))
        closings[end - 1] += 1
    words = [*tree.words]
    if ptb:
        words = penn_words(words, [each[-1] if each else "" for each in labels])
    parts: list[str] = []
    for word, opened, closed in zip(words, labels, closings, strict=True):
        if opened and not opened[-1]:
            # Straight after a bracket, the word would be read as the label.
            opened[-1] = "X"
        parts.extend(f"({label}" for label in opened)
        parts.append(escape(word) + ")" * closed)
    return " ".join(parts)
