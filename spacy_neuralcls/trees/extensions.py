"""benepar's extension attributes, as getters over the span group."""

import contextlib
import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from spacy.tokens import Doc, Span, Token

from .brackets import format_tree
from .labels import WRAPPERS, join_tags
from .outline import Outline
from .shapes import Bounds
from .spans import DEFAULT_KEY
from .tree import Constituent, Tree

# Without these, a walk over a Doc would read all of its spans at each step.
_outlines: WeakKeyDictionary[Doc, Outline] = WeakKeyDictionary()


def add_extensions(key: str = DEFAULT_KEY) -> None:
    """Make benepar's attributes, such as `span._.labels`, read `doc.spans[key]`."""
    # benepar refuses to be imported once these names are taken, so it goes first.
    # One that is missing or broken is no concern here.
    with contextlib.suppress(Exception):
        importlib.import_module("benepar")
    for kind, names in (
        (Span, _GETTERS),
        (Token, ("labels", "parse_string", "parent")),
    ):
        # Another parser's attributes are shared. A user's own are left alone.
        _, other_parser = _unwrap(_getter(kind, "parse_string"))
        for name in names:
            other = _getter(kind, name)
            keys, _ = _unwrap(other)
            is_shared = bool(keys) or bool(other_parser and other)
            if (is_shared or not kind.has_extension(name)) and key not in keys:
                getter = partial(_get, name, key, other)
                kind.set_extension(name, getter=getter, force=True)


def _getter(kind: Any, name: str) -> Callable | None:
    return kind.get_extension(name)[2] if kind.has_extension(name) else None


def _unwrap(getter: Any) -> tuple[list[str], Callable | None]:
    """Find the keys that our getters read, and the getter that they fall back on."""
    keys = []
    while getattr(getter, "func", None) is _get:
        _, key, getter = getter.args
        keys.append(key)
    return keys, getter


def _get(name: str, key: str, other: Callable | None, target: Span | Token) -> Any:
    doc = target.doc
    if other and key not in doc.spans:
        return other(target)
    outline = _outlines.get(doc)
    if outline is None or not outline.describes(doc, key):
        outline = _outlines[doc] = Outline(doc, key)
    span = doc[target.i : target.i + 1] if isinstance(target, Token) else target
    return _GETTERS[name](doc, outline, outline.find(span))


def _labels(doc: Doc, outline: Outline, node: Bounds | None) -> tuple[str, ...]:
    labels = outline.labels[node] if node else []
    # Like benepar, leave out a ROOT that only wraps the sentence's own label.
    return tuple(labels[1:] if len(labels) > 1 and labels[0] in WRAPPERS else labels)


def _parse_string(doc: Doc, outline: Outline, node: Bounds | None) -> str:
    if node is None:
        return ""
    nodes = list(outline.walk(node))
    words = [start for start, end in nodes if end - start == 1]
    place = {token: i for i, token in enumerate(words)}
    phrases = [
        Constituent(place[start], place[end - 1] + 1, label)
        for start, end in nodes
        for label in _labels(doc, outline, (start, end))
    ]
    tags = [outline.tags[i] for i in words]
    if not phrases:
        phrases, tags = [Constituent(0, 1, tags[0])], []
    tree = Tree(tuple(doc[i].text for i in words), tuple(phrases))
    return format_tree(join_tags(tree, tags))


def _children(doc: Doc, outline: Outline, node: Bounds | None) -> Iterator[Span]:
    return (doc[start:end] for start, end in (outline.children[node] if node else ()))


def _constituents(doc: Doc, outline: Outline, node: Bounds | None) -> Iterator[Span]:
    return (doc[start:end] for start, end in (outline.walk(node) if node else ()))


def _parent(doc: Doc, outline: Outline, node: Bounds | None) -> Span | None:
    parent = outline.parents.get(node) if node else None
    return doc[slice(*parent)] if parent else None


_GETTERS: dict[str, Callable[[Doc, Outline, Bounds | None], Any]] = {
    "labels": _labels,
    "parse_string": _parse_string,
    "children": _children,
    "constituents": _constituents,
    "parent": _parent,
}
