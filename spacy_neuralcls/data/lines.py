"""Files with one text on each line: plain, or with fastText's labels."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .cells import Record, Table

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]\S*)\s*")


def read_plain(path: Path, lines: Iterable[str]) -> Table:
    records = (Record(n, [line.rstrip("\r\n")]) for n, line in enumerate(lines, 1))
    return Table(path, None, ["text"], records)


def read_fasttext(path: Path, lines: Iterable[str]) -> Table:
    """As in fastText, a label is any word that starts with `__label__`."""

    def records() -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            labels = FASTTEXT_LABEL.findall(line)
            text = FASTTEXT_LABEL.sub("", line).strip()
            yield Record(number, [text, labels or None])

    return Table(path, None, ["text", "label"], records())
