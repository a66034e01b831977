"""Labelled rows become Docs with `doc.cats`."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from .files import MAX_TEXT_CHARS, InputError, listed
from .review import Labelled, review_labels, review_language

# `textcat` reads a label that is left out as 0, and its start-up takes time in
# the square of the labels listed. Past this many, exclusive zeros are left out.
MAX_LISTED_LABELS = 200


class Row(NamedTuple):
    """`label` is a cell as typed, or says of each named label whether it applies."""

    line: int
    text: str
    label: str | dict[str, bool]


def rows_to_docs(
    path: Path,
    rows: Iterable[Row],
    nlp: Language,
    *,
    separator: str | None,
    report: Callable[[str], None],
) -> Iterator[Doc]:
    """A `separator`, or a list of labels in any row, makes the file multi-label."""
    rows = list(rows)
    if not rows:
        raise InputError(path, None, "there are no rows below the header.")
    exclusive = separator is None and all(isinstance(row.label, str) for row in rows)
    kept, no_text, no_label = [], [], []
    for row in rows:
        if len(row.text) > MAX_TEXT_CHARS:
            cause = f"has {len(row.text):,} characters; the limit is {MAX_TEXT_CHARS:,}"
            raise InputError(path, row.line, f"the text {cause}.")
        labels = _labels(row.label, separator)
        if not row.text.strip():
            no_text.append(row.line)
        elif exclusive and not labels:
            no_label.append(row.line)
        else:
            kept.append((row.line, row.text.strip(), labels))
    for lines, lack in ((no_text, "text"), (no_label, "label")):
        if lines:
            report(f"Skipped {len(lines)} row(s) with no {lack}: line {listed(lines)}.")

    spelling = _spellings((name for *_, labels in kept for name in labels), report)
    if not spelling:
        raise InputError(path, None, "no row has both a text and a label.")
    names = sorted(set(spelling.values()))
    texts = [
        Labelled(line, text, frozenset(spelling[n] for n in labels if labels[n]))
        for line, text, labels in kept
    ]
    review_labels(texts, names, exclusive=exclusive, report=report)
    review_language(texts, nlp.vocab.lang, report=report)
    for _, text, applying in texts:
        doc = nlp.make_doc(text)
        doc.cats = make_cats(names, applying, exclusive=exclusive)
        yield doc


def make_cats(
    names: list[str], applying: Iterable[str], *, exclusive: bool
) -> dict[str, float]:
    zeros = [] if exclusive and len(names) > MAX_LISTED_LABELS else names
    return dict.fromkeys(zeros, 0.0) | dict.fromkeys(applying, 1.0)


def _labels(label: str | dict[str, bool], separator: str | None) -> dict[str, bool]:
    if isinstance(label, str):
        label = dict.fromkeys(label.split(separator) if separator else [label], True)
    return {name.strip(): applies for name, applies in label.items() if name.strip()}


def _spellings(names: Iterable[str], report: Callable[[str], None]) -> dict[str, str]:
    """Map labels that differ only in case, width or spacing to the commonest."""
    commonest: dict[str, str] = {}
    spelling = {}
    for name, _ in Counter(names).most_common():
        folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        spelling[name] = commonest.setdefault(folded, name)
        if spelling[name] != name:
            report(f"Read the label {name!r} as {spelling[name]!r}.")
    return spelling
