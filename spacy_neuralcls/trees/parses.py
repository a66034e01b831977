"""A parser's view of a Doc's trees: phrases in the span group, and tags beside them."""

from itertools import zip_longest
from typing import Any

from spacy.tokens import Doc, Span

from .alignment import edges, match_edges
from .brackets import parse_trees
from .escapes import plain_word
from .extensions import add_extensions
from .labels import ROOT, UNLABELLED, join_tags, split_tags
from .nltk_trees import from_nltk
from .spans import (
    DEFAULT_KEY,
    locate_trees,
    read_bounds,
    read_tags,
    word_positions,
    write_constituents,
)
from .tree import Tree


def get_parse(doc: Doc, key: str = DEFAULT_KEY) -> list[Tree]:
    """Get the trees in `doc.spans[key]`, each word under its tag as in a treebank."""
    trees = locate_trees(doc, key)
    tags = read_tags(doc, key)
    return [join_tags(t, tags[first : first + len(t.words)]) for first, t in trees]


def set_parse(doc: Doc, parse: Any, key: str = DEFAULT_KEY) -> None:
    """Store another parser's trees and tags on a Doc.

    Args:
        doc: The Doc. Its tokens may differ from the trees' words, so long as no
            phrase begins or ends inside a token.
        parse: Brackets, an `nltk.Tree`, a `Tree`, or a list of any of these.
        key: The name of the span group that holds the trees.
    """
    words: list[str] = []
    tags: list[str] = []
    phrases = []
    for tree in _as_trees(parse):
        tree, own_tags = split_tags(tree)
        first = len(words)
        phrases += [(first + s, first + e, x or ROOT) for s, e, x in tree.constituents]
        words += map(plain_word, tree.words)
        tags += own_tags or [""] * len(tree.words)
    positions = word_positions(doc)
    tokens = [plain_word(doc[i].text) for i in positions]
    _check_same_text(tokens, words)
    ours, theirs = edges(tokens), edges(words)
    place = match_edges(theirs, ours)
    for start, end, label in phrases:
        if inside := [edge for edge in (start, end) if place[edge] < 0]:
            token = doc[positions[ours.searchsorted(theirs[inside[0]]) - 1]]
            raise ValueError(
                f"A phrase {label!r} begins or ends inside token {token.i}, "
                f"{token.text!r}. Make the Doc from the parser's own words."
            )
    owners = theirs.searchsorted(ours[:-1], side="right") - 1
    write_constituents(
        doc,
        ((positions[place[s]], positions[place[e] - 1] + 1, x) for s, e, x in phrases),
        key,
        [tags[word] for word in owners] if any(tags) else (),
    )
    add_extensions(key)


def as_doc(span: Span, key: str = DEFAULT_KEY) -> Doc:
    """Call `span.as_doc()`, and keep the trees in `doc.spans[key]`, as spaCy does not.

    `span` is a sentence, several sentences, or any other constituent.
    """
    source, first = span.doc, span.start
    bounds = read_bounds(source, key)
    nodes = [
        (start - first, end - first, node.label_)
        for (start, end), node in zip(bounds, source.spans[key], strict=True)
        if first <= start and end <= span.end
    ]
    tags = zip(word_positions(source), read_tags(source, key), strict=True)
    own = {i - first: tag for i, tag in tags if first <= i < span.end}
    if len(own) == 1 and not nodes:
        nodes = [(i, i + 1, tag or UNLABELLED) for i, tag in own.items()]
    if not own.keys() <= {i for start, end, _ in nodes for i in range(start, end)}:
        raise ValueError(f"The span {span.text[:60]!r} is not a constituent.")
    doc = span.as_doc()
    write_constituents(doc, nodes, key, [*own.values()] if any(own.values()) else ())
    return doc


def _as_trees(parse: Any) -> list[Tree]:
    if isinstance(parse, str):
        return parse_trees(parse)
    if isinstance(parse, Tree):
        return [parse]
    if hasattr(parse, "label") or not hasattr(parse, "__iter__"):
        return [from_nltk(parse)]
    return [tree for each in parse for tree in _as_trees(each)]


def _check_same_text(tokens: list[str], words: list[str]) -> None:
    ours, theirs = ("".join("".join(x).split()) for x in (tokens, words))
    if ours != theirs:
        same = next(i for i, (a, b) in enumerate(zip_longest(ours, theirs)) if a != b)
        raise ValueError(
            f"The trees are not over this Doc's text. Spaces aside, it goes on with "
            f"{ours[same : same + 20]!r} where they have {theirs[same : same + 20]!r}."
        )
