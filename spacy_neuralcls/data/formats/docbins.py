"""spaCy's own Docs, from a `.spacy` file or from memory."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ...components.gold import (
    COMPLETE_KEY,
    FEATURES_KEY,
    PRIOR_KEY,
    SOURCE_KEY,
    feature_cells,
    is_complete,
)
from ...components.textcat.targets import WEIGHT_KEY
from ...messages import InputError, listed, option
from ..cells import NUMBER, Record, Table, cell_text, is_blank, join_text
from ..options import Task
from ..rows import Row, read_weight
from .memory import numbered_docs, plain_cell

# The entries of `doc.user_data` that training reads.
OWN_KEYS = frozenset((WEIGHT_KEY, SOURCE_KEY, COMPLETE_KEY, FEATURES_KEY, PRIOR_KEY))


def docs_to_bytes(docs: list[Doc]) -> bytes:
    """Serialize Docs as a `.spacy` file, with the user data that training reads."""
    # User data makes each Doc several times slower to read.
    has_own = any(not OWN_KEYS.isdisjoint(doc.user_data) for doc in docs)
    return DocBin(docs=docs, store_user_data=has_own).to_bytes()


def read_docs(path: Path, file: BinaryIO, vocab: Vocab) -> Iterator[Doc]:
    """Read the Docs of an open `.spacy` file."""
    try:
        yield from DocBin(store_user_data=True).from_bytes(file.read()).get_docs(vocab)
    except (ValueError, LookupError, TypeError, AssertionError, zlib.error):
        cause = "this is not a readable .spacy file. It may be damaged or cut short."
        raise InputError(path, cause) from None


def copy_docs(docs: Iterable[Doc], vocab: Vocab) -> Iterator[tuple[int, Doc]]:
    """Yield each Doc's row, and a copy in `vocab`, as a `.spacy` file would give it."""
    for row, doc in numbered_docs(docs):
        [copy] = DocBin(docs=[doc]).get_docs(vocab)
        copy.cats = {name: plain_cell(value) for name, value in doc.cats.items()}
        # The rest of the user's data is not read, and may not be fit to be saved.
        for key in doc.user_data.keys() & OWN_KEYS:
            copy.user_data[key] = plain_cell(doc.user_data[key])
        yield row, copy


def docs_table(path: Path, numbered: Iterator[tuple[int, Doc]]) -> Table:
    """Make a table of the Docs' texts, and of the feature columns of the first."""
    first = list(islice(numbered, 1))
    names = [name for _, doc in first for name in feature_cells(doc)]
    records = (
        Record(line, [doc.text, *map(feature_cells(doc).get, names)])
        for line, doc in chain(first, numbered)
    )
    return Table(path, None, ["text", *names], records)


def docs_to_rows(
    path: Path, numbered: list[tuple[int, Doc]], task: Task | None
) -> list[Row]:
    """Make a row of each Doc, whose number stands for its line."""
    soft = False
    for line, doc in numbered:
        for name, value in doc.cats.items():
            soft = soft or not (value in (0, 1) or is_blank(value))
            if not isinstance(name, str):
                cause = f"labels in doc.cats must be strings, but one is {name!r}."
                raise InputError(path, cause, line)
            if soft and task != "regression":
                cause = (
                    f"doc.cats has {value!r} for {listed([name])}, and classes need 0 "
                    f"or 1. To predict numbers, give {option('task', 'regression')}."
                )
                raise InputError(path, cause, line)
    names = {name for _, doc in numbered for name in doc.cats}
    # Classes such as 0 to 4 can be read as one number.
    scale = not soft and len(names) > 1 and all(map(NUMBER.fullmatch, names))
    # As in spaCy, a label that is left out is unknown, unless no Doc has a 0 at all.
    has_noes = not all(all(doc.cats.values()) for _, doc in numbered)
    rows = []
    for line, doc in numbered:
        label: object = doc.cats or None
        if task == "regression":
            applying = " ".join(name for name, value in doc.cats.items() if value)
            label = {"label": applying} if scale else doc.cats
        weight = doc.user_data.get(WEIGHT_KEY)
        if weight is not None:
            weight = read_weight(path, line, weight)
        text, partial = (
            join_text(path, line, [doc.text]),
            has_noes and not is_complete(doc),
        )
        cells = {k: cell_text(path, line, v) for k, v in feature_cells(doc).items()}
        rows.append(Row(line, text, label, weight, doc, None, partial, cells))
    return rows
