"""Trees on a Doc: one labelled span for each constituent, in one span group."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter

from spacy.attrs import IDX, IS_SPACE, LENGTH, SENT_START
from spacy.tokens import Doc, Span, SpanGroup

from .realign import realigned, realigned_tags
from .shapes import Bounds
from .tree import Constituent, Tree, outer_first

DEFAULT_KEY = "constituents"
# In the group's `attrs`: each word's tag, and its first character.
TAGS, OFFSETS = "tags", "offsets"

STALE = 'The trees in doc.spans["{key}"] are not over its text. Build them again.'
NO_TREES = (
    'This Doc has no trees in doc.spans["{key}"]. Put a tree_builder or a '
    "constituency_parser before the component that reads them and, for training, list "
    "it in [training] annotating_components. Gold trees come from the reader "
    "spacy_neuralcls.TreeCorpus.v1. spaCy's span.as_doc() copies no trees: use "
    "spacy_neuralcls.trees.as_doc(span)."
)
_BOUNDS = attrgetter("start", "end")
_PLACES = attrgetter("start", "end", "start_char", "end_char")


def word_positions(doc: Doc) -> list[int]:
    """List the indices of the tokens that trees are made of: all but whitespace."""
    return (doc.to_array(IS_SPACE) == 0).nonzero()[0].tolist()


def sentence_words(doc: Doc) -> list[list[int]]:
    """List the words of each sentence that has any, or of the Doc if none is set."""
    sentences: list[list[int]] = [[]]
    columns = doc.to_array([IS_SPACE, SENT_START]).T.tolist()
    for i, (is_space, mark) in enumerate(zip(*columns, strict=True)):
        # Of a Doc's tokens, only those that begin a sentence have SENT_START 1.
        if mark == 1:
            sentences.append([])
        if not is_space:
            sentences[-1].append(i)
    return [*filter(None, sentences)]


def write_constituents(
    doc: Doc,
    constituents: Iterable[tuple[int, int, str]],
    key: str,
    tags: Sequence[str] = (),
) -> None:
    """Store constituents whose bounds are token indices, and any tags of the words.

    The tags stay in the group, since `token.tag_` belongs to the pipeline's tagger.
    """
    nodes = sorted(constituents, key=itemgetter(1), reverse=True)
    nodes.sort(key=itemgetter(0))
    write_spans(doc, (Span(doc, *node) for node in nodes), key)
    if tags:
        rows = doc.to_array([IDX, IS_SPACE]).tolist()
        offsets = [offset for offset, is_space in rows if not is_space]
        doc.spans[key].attrs.update({TAGS: list(tags), OFFSETS: offsets})


def write_spans(doc: Doc, spans: Iterable[Span], key: str) -> None:
    """Store spans one by one: a long list would set off the garbage collector."""
    group = SpanGroup(doc, name=key)
    for span in spans:
        group.append(span)
    doc.spans[key] = group


def read_bounds(doc: Doc, key: str) -> list[Bounds]:
    """Read each constituent's token bounds, and mend the group if tokens changed."""
    if key not in doc.spans or (not doc.spans[key] and word_positions(doc)):
        raise ValueError(NO_TREES.format(key=key))
    if (bounds := _current_bounds(doc, key)) is not None:
        return bounds
    if not (nodes := realigned(doc, key)):
        raise ValueError(STALE.format(key=key))
    attrs, tags = doc.spans[key].attrs, []
    if OFFSETS in attrs:
        tags = realigned_tags(doc, word_positions(doc), attrs[TAGS], attrs[OFFSETS])
    write_constituents(doc, nodes, key, tags)
    return [*map(_BOUNDS, doc.spans[key])]


def _current_bounds(doc: Doc, key: str) -> list[Bounds] | None:
    # spaCy leaves a span's token indices as they were when tokens change.
    offsets = doc.to_array([IDX, LENGTH])
    firsts, ends = offsets[:, 0].tolist(), (offsets[:, 0] + offsets[:, 1]).tolist()
    bounds = []
    try:
        # One Span at a time, as in `write_spans`.
        for start, end, first, last in map(_PLACES, doc.spans[key]):
            if start >= end or firsts[start] != first or ends[end - 1] != last:
                return None
            bounds.append((start, end))
    except IndexError:
        return None
    return bounds


def read_tags(doc: Doc, key: str) -> list[str]:
    """Read each word's tag: its parser's, or else the pipeline's, or an empty one."""
    positions, tags = word_positions(doc), doc.spans[key].attrs.get(TAGS, ())
    return (
        list(tags) if len(tags) == len(positions) else [doc[i].tag_ for i in positions]
    )


def get_trees(doc: Doc, key: str = DEFAULT_KEY) -> list[Tree]:
    """Get a tree for each root in `doc.spans[key]`, without whitespace tokens."""
    return [tree for _, tree in locate_trees(doc, key)]


def locate_trees(doc: Doc, key: str) -> list[tuple[int, Tree]]:
    """List each tree, after the number of the Doc's words that precede it."""
    if not isinstance(doc, Doc):
        raise ValueError(f"Expected a whole Doc, but found a {type(doc).__name__}.")
    positions = word_positions(doc)
    bounds = read_bounds(doc, key)
    constituents = outer_first(
        (bisect_left(positions, start), bisect_left(positions, end), span.label_)
        for (start, end), span in zip(bounds, doc.spans[key], strict=True)
    )
    groups: list[list[Constituent]] = []
    for node in constituents:
        if node.start == node.end:
            continue
        if not groups or node.start >= groups[-1][0].end:
            groups.append([])
        groups[-1].append(node)
    trees = []
    for nodes in groups:
        first, end, _ = nodes[0]
        words = tuple(doc[i].text for i in positions[first:end])
        shifted = (Constituent(s - first, e - first, label) for s, e, label in nodes)
        trees.append((first, Tree(words, tuple(shifted))))
    return trees


def set_trees(doc: Doc, trees: Iterable[Tree], key: str = DEFAULT_KEY) -> None:
    """Store a tree for each sentence in `doc.spans[key]`.

    Their words, taken in order, must be the Doc's tokens other than whitespace.
    """
    positions = word_positions(doc)
    words: list[str] = []
    constituents = []
    for tree in trees:
        first = len(words)
        words.extend(tree.words)
        constituents += [
            (first + s, first + e, name) for s, e, name in tree.constituents
        ]
    for position, word in zip(positions, words, strict=False):
        if doc[position].text != word:
            raise ValueError(
                f"Token {position} is {doc[position].text!r}, "
                f"but the trees have {word!r}."
            )
    if len(words) != len(positions):
        raise ValueError(
            f"The Doc has {len(positions)} words, but the trees have {len(words)}."
        )
    write_constituents(
        doc,
        ((positions[s], positions[e - 1] + 1, label) for s, e, label in constituents),
        key,
    )
