"""One Doc for each tree of a file in bracket notation."""

import re
from collections.abc import Iterable
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...messages import InputError, Report
from ...trees import BracketError, Tree
from ...trees.brackets import parse_numbered_trees
from ...trees.labels import plain_label, split_tags
from ...trees.spans import DEFAULT_KEY, write_constituents
from ..options import TreeLabels

_NUMBER = re.compile(r"[-+]?[0-9]+")


def read_trees(path: Path, lines: Iterable[str]) -> list[tuple[int, Tree]]:
    text = "\n".join(line.rstrip("\r\n") for line in lines)
    try:
        return list(parse_numbered_trees(text))
    except BracketError as error:
        raise InputError(path, f"{error.cause}.", error.line) from None


def read_treebank(
    path: Path,
    lines: Iterable[str],
    vocab: Vocab,
    *,
    labels: TreeLabels | None,
    report: Report,
) -> tuple[TreeLabels, list[tuple[int, str, Doc]]]:
    """What the node labels are, and each tree's line, root label and Doc.

    By default numbers are `classes`, and anything else is `syntax`.
    """
    numbered = read_trees(path, lines)
    roots = [_first_label(tree) for _, tree in numbered]
    if labels is None:
        names = set(roots) - {""}
        labels = "classes" if names and all(map(_NUMBER.fullmatch, names)) else "syntax"
        report(f"Read the node labels as {labels}.")
    trees = []
    for (line, tree), root in zip(numbered, roots, strict=True):
        words = list(tree.words)
        doc = Doc(vocab, words=words, spaces=[True] * (len(words) - 1) + [False])
        if labels == "syntax":
            _set_syntax(doc, tree)
        elif root:
            write_constituents(doc, tree.constituents, DEFAULT_KEY)
        else:
            raise InputError(path, "the root of this tree has no label.", line)
        trees.append((line, root, doc))
    return labels, trees


def _first_label(tree: Tree) -> str:
    """The root's label, looking inside any unlabelled outer brackets."""
    whole = (0, len(tree.words))
    return next((c.label for c in tree.constituents if c[:2] == whole and c.label), "")


def _set_syntax(doc: Doc, tree: Tree) -> None:
    """Tags go on the tokens, and phrases in the span group."""
    phrases, tags = split_tags(tree)
    for token, tag in zip(doc, tags or (), strict=False):
        token.tag_ = tag
    nodes = ((start, end, plain_label(x)) for start, end, x in phrases.constituents)
    write_constituents(doc, nodes, DEFAULT_KEY)
