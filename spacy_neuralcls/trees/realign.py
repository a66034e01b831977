"""Moving a Doc's trees onto its tokens, once some have been merged or split."""

import struct
from bisect import bisect_left

import srsly
from spacy.tokens import Doc

# How spaCy saves a span: three ids, the last its label, then its tokens and characters.
_SAVED_SPAN = struct.Struct(">QQQllll")


def realigned(doc: Doc, key: str) -> list[tuple[int, int, str]] | None:
    """Find the constituents by their characters, or `None` if those have changed.

    A phrase is left out if one of its edges is now inside a token. A root stays, and
    has the tokens that begin in it.
    """
    # Reading the spans themselves fails once a token index is past the end.
    saved = srsly.msgpack_loads(doc.spans[key].to_bytes())["spans"]
    spans = [
        (first, last, x)
        for _, _, x, _, _, first, last in map(_SAVED_SPAN.unpack, saved)
    ]
    firsts = [token.idx for token in doc]
    lasts = [token.idx + len(token) for token in doc]
    nodes, root = [], (0, 0)
    for first, last, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not lasts or not first < last <= lasts[-1]:
            return None
        root = (first, last) if first >= root[1] else root
        start, end = bisect_left(firsts, first), bisect_left(firsts, last)
        if start < end and (first, last) in (root, (firsts[start], lasts[end - 1])):
            nodes.append((start, end, doc.vocab.strings[label]))
    return nodes


def realigned_tags(
    doc: Doc, words: list[int], tags: list[str], offsets: list[int]
) -> list[str]:
    """Give each of the tokens `words` the tag of the last old word that it touches."""
    return [tags[bisect_left(offsets, doc[i].idx + len(doc[i])) - 1] for i in words]
