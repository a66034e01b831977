"""One Doc for each tree of a file in bracket notation."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..trees import BracketError, Constituent, Tree
from ..trees.brackets import parse_numbered_trees
from ..trees.spans import DEFAULT_KEY, write_constituents
from .categories import make_cats
from .files import InputError
from .review import Labelled, review_labels

TreeLabels = Literal["syntax", "classes"]

_NUMBER = re.compile(r"[-+]?[0-9]+")
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")


def read_treebank(
    path: Path,
    text: str,
    vocab: Vocab,
    *,
    labels: TreeLabels | None,
    report: Callable[[str], None],
) -> Iterator[Doc]:
    """Node labels are `syntax` or `classes`. By default numbers are classes."""
    try:
        numbered = list(parse_numbered_trees(text))
    except BracketError as error:
        raise InputError(path, error.line, f"{error.cause}.") from None
    roots = [_first_label(tree) for _, tree in numbered]
    names = sorted(set(roots) - {""})
    if labels is None:
        labels = "classes" if names and all(map(_NUMBER.fullmatch, names)) else "syntax"
        report(f"Read the node labels as {labels}; --tree-labels changes that.")
    if labels == "classes":
        texts = []
        for (line, tree), root in zip(numbered, roots, strict=True):
            if not root:
                raise InputError(path, line, "the root of this tree has no label.")
            texts.append(Labelled(line, " ".join(tree.words), frozenset([root])))
        review_labels(texts, names, exclusive=True, report=report)
    for (_, tree), root in zip(numbered, roots, strict=True):
        words = list(tree.words)
        doc = Doc(vocab, words=words, spaces=[True] * (len(words) - 1) + [False])
        if labels == "syntax":
            _set_syntax(doc, tree)
        else:
            doc.cats = make_cats(names, [root], exclusive=True)
            write_constituents(doc, tree.constituents, DEFAULT_KEY)
        yield doc


def _first_label(tree: Tree) -> str:
    """The root's label, looking inside any unlabelled outer brackets."""
    whole = (0, len(tree.words))
    return next((c.label for c in tree.constituents if c[:2] == whole and c.label), "")


def _set_syntax(doc: Doc, tree: Tree) -> None:
    """Tags go on the tokens, and phrases in the span group."""
    nodes = tree.constituents
    innermost = {c.start: i for i, c in enumerate(nodes) if c.end - c.start == 1}
    tags = set()
    if len(innermost) == len(doc):
        for token in doc:
            token.tag_ = nodes[innermost[token.i]].label
        # The root stays, even when it is a tag over the only word.
        tags = set(innermost.values()) - {0}
    phrases = (_plain(node) for i, node in enumerate(nodes) if i not in tags)
    write_constituents(doc, phrases, DEFAULT_KEY)


def _plain(node: Constituent) -> Constituent:
    """NP-SBJ-1 becomes NP, and unlabelled outer brackets become ROOT."""
    if node.label.startswith("-"):
        return node
    return node._replace(label=_FUNCTION_TAGS.sub("", node.label) or "ROOT")
