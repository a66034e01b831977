"""A Doc's trees with what a classifier said of each node, as text or as a picture."""

from spacy.tokens import Doc, Span

from .brackets import format_tree
from .colours import choose_colours
from .labels import UNLABELLED, join_tags
from .spans import DEFAULT_KEY, locate_trees, read_tags, word_positions
from .svg import Node, Svg, draw_trees
from .tree import Constituent, Tree


def classified_trees(doc: Doc, key: str) -> list[tuple[Tree, list[str]]]:
    """List each tree with its tags, and each node's class in `span._.cats`, if any."""
    trees = locate_trees(doc, key)
    positions, tags = word_positions(doc), read_tags(doc, key)
    found = []
    for first, tree in trees:
        words = positions[first : first + len(tree.words)]
        # A word needs a node to show its class on.
        own = [
            tag or (UNLABELLED if _cats(doc[i : i + 1]) else "")
            for i, tag in zip(words, tags[first : first + len(words)], strict=True)
        ]
        tree = join_tags(tree, own)
        spans = (doc[words[s] : words[e - 1] + 1] for s, e, _ in tree.constituents)
        found.append((tree, [_best(_cats(span)) for span in spans]))
    return found


def draw(doc: Doc, key: str = DEFAULT_KEY) -> Svg:
    """Draw the trees in `doc.spans[key]` as SVG, coloured by any `span._.cats`."""
    return draw_docs([doc], key)


def draw_docs(docs: list[Doc], key: str) -> Svg:
    drawn: list[tuple[tuple[str, ...], list[Node]]] = []
    # Classes that no node has still take their place on the scale.
    classes: set[str] = set()
    for doc in docs:
        for tree, kinds in classified_trees(doc, key):
            pairs = zip(tree.constituents, kinds, strict=True)
            nodes = [
                (s, e, caption(label, kind), kind) for (s, e, label), kind in pairs
            ]
            drawn.append((tree.words, nodes))
            classes.update(filter(None, kinds))
        if doc.spans[key] and len(cats := _cats(doc.spans[key][0])) > 1:
            classes.update(cats)
    return draw_trees(drawn, choose_colours(classes))


def caption(label: str, kind: str) -> str:
    """Make a node's text, such as NP:positive."""
    return f"{label}:{kind}" if kind and label != UNLABELLED else kind or label


def _cats(span: Span) -> dict[str, float]:
    return (Span.has_extension("cats") and span._.cats) or {}


def _best(cats: dict[str, float]) -> str:
    if len(cats) == 1:
        return f"{next(iter(cats.values())):.1f}"
    return max(cats, key=cats.__getitem__, default="")


def brackets(doc: Doc, key: str, *, ptb: bool = False) -> list[str]:
    """Write each sentence's tree in brackets. A node with a class reads NP:positive."""
    lines = []
    for tree, classes in classified_trees(doc, key):
        nodes = zip(tree.constituents, classes, strict=True)
        shown = (
            Constituent(start, end, caption(label, kind))
            for (start, end, label), kind in nodes
        )
        lines.append(format_tree(Tree(tree.words, tuple(shown)), ptb=ptb))
    return lines
