"""Leaves of the form (TAG word lemma), which read as a phrase of two words."""

from collections.abc import Sequence
from itertools import accumulate

from .tree import Constituent, Tree


def has_lemmas(trees: Sequence[Tree]) -> bool:
    """Say whether most leaves hold two words that begin alike, under a tag."""
    alike = [
        end - start == 2
        and not label.isdecimal()
        and tree.words[start][0].casefold() == tree.words[start + 1][0].casefold()
        for tree in trees
        for start, end, label in leaves(tree)
    ]
    return 2 * sum(alike) > len(alike)


def leaves(tree: Tree) -> list[Constituent]:
    """List the nodes that have no node below them."""
    nodes = tree.constituents
    following = [*(node.start for node in nodes[1:]), len(tree.words)]
    return [x for x, after in zip(nodes, following, strict=True) if after >= x.end]


def split_lemmas(tree: Tree) -> tuple[Tree, list[str]]:
    """Split a tree into that of its words, and their lemmas. A word may lack one."""
    lemmas = {}
    for start, end, label in leaves(tree):
        if end - start > 2:
            raise ValueError(
                f"the leaves hold a word and its lemma, but one {label!r} has "
                f"{end - start} items"
            )
        if end - start == 2:
            lemmas[start] = tree.words[start + 1]
    is_word = [i - 1 not in lemmas for i in range(len(tree.words))]
    kept = [i for i, flag in enumerate(is_word) if flag]
    place = [0, *accumulate(is_word)]
    nodes = (Constituent(place[s], place[e], x) for s, e, x in tree.constituents)
    words = tuple(tree.words[i] for i in kept)
    return Tree(words, tuple(nodes)), [lemmas.get(i, "") for i in kept]
