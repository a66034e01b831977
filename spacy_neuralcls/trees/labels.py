"""What the labels of a syntactic treebank mean."""

import re

from .tree import Constituent, Tree

ROOT = "ROOT"
UNLABELLED = "X"
# What treebanks call the bracket around a whole sentence, which says nothing.
WRAPPERS = frozenset({ROOT, "TOP", "S1", "VROOT", ""})

_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")
_INDICES = re.compile(r"(?<=.)[-=][0-9]+(?=$|[-=])")


def plain_label(label: str) -> str:
    """Strip function tags, so NP-SBJ-1 becomes NP. No label becomes ROOT."""
    return label if label.startswith("-") else _FUNCTION_TAGS.sub("", label) or ROOT


def without_indices(label: str) -> str:
    """Strip the numbers that link a phrase to its trace: NP-SBJ-1 becomes NP-SBJ."""
    return _INDICES.sub("", label) or ROOT


def split_tags(tree: Tree) -> tuple[Tree, list[str] | None]:
    """Split a tree into its phrases and, if every word has one, the words' tags."""
    nodes = tree.constituents
    innermost = {c.start: i for i, c in enumerate(nodes) if c.end - c.start == 1}
    if len(innermost) < len(tree.words):
        return tree, None
    # The root stays, even when it is a tag over the only word.
    tags = set(innermost.values()) - {0}
    phrases = tuple(node for i, node in enumerate(nodes) if i not in tags)
    return Tree(tree.words, phrases), [nodes[i].label for i in innermost.values()]


def join_tags(tree: Tree, tags: list[str]) -> Tree:
    """Put each word that has a tag under it."""
    if [node.label for node in tree.constituents] == tags and len(tags) == 1:
        return tree
    nodes = (Constituent(i, i + 1, tag) for i, tag in enumerate(tags) if tag)
    return Tree(tree.words, (*tree.constituents, *nodes))
