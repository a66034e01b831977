"""One Doc for each tree of a file in bracket notation."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...messages import InputError, Report
from ...trees import BracketError, Tree
from ...trees.brackets import parse_numbered_trees
from ...trees.labels import plain_label, split_tags, without_indices
from ...trees.lemmas import has_lemmas, split_lemmas
from ...trees.spans import DEFAULT_KEY, write_constituents
from ..options import TreeLabels

_NUMBER = re.compile(r"[-+]?[0-9]+")


class Entry(NamedTuple):
    """A file's tree, its first line, and its words' lemmas if the file has them."""

    line: int
    tree: Tree
    lemmas: Sequence[str] = ()


def read_trees(path: Path, lines: Iterable[str], report: Report) -> list[Entry]:
    """Parse a file's trees, and split lemmas from the words if it has them."""
    text = "\n".join(line.rstrip("\r\n") for line in lines)
    try:
        entries = [Entry(*each) for each in parse_numbered_trees(text)]
    except BracketError as error:
        raise InputError(path, f"{error.cause}.", error.line) from None
    if not has_lemmas([entry.tree for entry in entries]):
        return entries
    report("Read each leaf as a word and its lemma.")
    for i, (line, tree, _) in enumerate(entries):
        try:
            entries[i] = Entry(line, *split_lemmas(tree))
        except ValueError as error:
            raise InputError(path, f"{error}.", line) from None
    return entries


def read_treebank(
    path: Path,
    lines: Iterable[str],
    vocab: Vocab,
    *,
    labels: TreeLabels | None,
    report: Report,
    function_tags: bool = False,
) -> tuple[TreeLabels, list[tuple[int, str, Doc]]]:
    """Return what the node labels are, and each tree's line, root label and Doc.

    By default numbers are `classes`, and anything else is `syntax`.
    """
    numbered = read_trees(path, lines, report)
    roots = [_first_label(entry.tree) for entry in numbered]
    if labels is None:
        names = set(roots) - {""}
        labels = "classes" if names and all(map(_NUMBER.fullmatch, names)) else "syntax"
        report(f"Read the node labels as {labels}.")
    trees = []
    for (line, tree, lemmas), root in zip(numbered, roots, strict=True):
        words = list(tree.words)
        doc = Doc(vocab, words=words, spaces=[True] * (len(words) - 1) + [False])
        for token, lemma in zip(doc, lemmas, strict=False):
            token.lemma_ = lemma
        if labels == "syntax":
            _set_syntax(doc, tree, without_indices if function_tags else plain_label)
        elif root:
            write_constituents(doc, tree.constituents, DEFAULT_KEY)
        else:
            raise InputError(path, "the root of this tree has no label.", line)
        trees.append((line, root, doc))
    if labels == "syntax" and trees and not any(doc[0].tag for _, _, doc in trees):
        report("Found no tags, so all that a leaf holds was read as words.")
    return labels, trees


def _first_label(tree: Tree) -> str:
    """Find the root's label, looking inside any unlabelled outer brackets."""
    whole = (0, len(tree.words))
    return next((c.label for c in tree.constituents if c[:2] == whole and c.label), "")


def _set_syntax(doc: Doc, tree: Tree, rename: Callable[[str], str]) -> None:
    """Put a tree's tags on the tokens, and its phrases in the span group."""
    phrases, tags = split_tags(tree)
    for token, tag in zip(doc, tags or (), strict=False):
        token.tag_ = tag
    nodes = ((start, end, rename(x)) for start, end, x in phrases.constituents)
    write_constituents(doc, nodes, DEFAULT_KEY)
