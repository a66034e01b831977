"""Docs whose labels are in their annotation: tags on words, or trees."""

from spacy.tokens import Doc

from ...messages import InputError, listed
from ...trees import get_trees
from ...trees.labels import WRAPPERS, plain_label
from ...trees.spans import DEFAULT_KEY
from ..review import check_label_count, review_unseen
from .categories import Gold, Reading


def gold_tags(reading: Reading, numbered: list[tuple[int, Doc]]) -> Gold:
    """Check and rename the tags that a tagger learns from, or is scored on."""
    reading.skip([line for line, doc in numbered if not len(doc)], "text")
    lines = [line for line, doc in numbered if len(doc)]
    docs = [doc for _, doc in numbered if len(doc)]
    edits = reading.edit({token.tag_ for doc in docs for token in doc if token.tag})
    if edits:
        for doc in docs:
            for token in doc:
                token.tag_ = edits.get(token.tag_, token.tag_) or ""
    tags = [token.tag_ for doc in docs for token in doc if token.tag]
    names = sorted(set(tags))
    if reading.known is None:
        if len(names) < 2:
            raise InputError(
                reading.path,
                f"a tagger needs two or more tags, but the words have {listed(names)}.",
            )
        check_label_count(reading.path, names)
    elif reading.known and not names:
        raise InputError(reading.path, "no word has a tag.")
    reading.report(f"Found {len(names):,} tag(s): {listed(names)}.")
    if reading.known:
        review_unseen([tags], reading.known, report=reading.report)
    return Gold("tagger", docs, names, lines)


def gold_trees(reading: Reading, numbered: list[tuple[int, Doc]]) -> Gold:
    """Check the trees that a parser learns from, or is scored on."""
    lines, docs, labels = [], [], []
    for line, doc in numbered:
        if doc.spans.get(DEFAULT_KEY):
            try:
                trees = get_trees(doc)
            except ValueError as error:
                raise InputError(reading.path, str(error), line) from None
            lines.append(line)
            docs.append(doc)
            labels += [node.label for tree in trees for node in tree.constituents]
    if not (names := sorted(set(labels) - WRAPPERS)):
        cause = "a parser needs trees with labelled phrases, and there are none."
        raise InputError(reading.path, cause)
    reading.skip(sorted({line for line, _ in numbered}.difference(lines)), "tree")
    reading.report(f"Found {len(names):,} phrase label(s): {listed(names)}.")
    if reading.known:
        # Function tags are not scored.
        known = [*map(plain_label, reading.known), *WRAPPERS]
        review_unseen([map(plain_label, labels)], known, report=reading.report)
    return Gold("parser", docs, names, lines)
