"""Files with one text on each line: plain, or with fastText's labels."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .cells import Record, Table

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]\S*)\s*")


def read_plain(path: Path, lines: Iterable[str]) -> Table:
    return text_table(path, enumerate((line.rstrip("\r\n") for line in lines), 1))


def text_table(path: Path, texts: Iterable[tuple[int, str]]) -> Table:
    return Table(path, None, ["text"], (Record(line, [text]) for line, text in texts))


def read_fasttext(path: Path, lines: Iterable[str], *, joined: bool) -> Table:
    """As in fastText, a label is any word that starts with `__label__`."""

    def records() -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            labels = FASTTEXT_LABEL.findall(line)
            text = FASTTEXT_LABEL.sub("", line).strip()
            yield Record(number, [text, "|".join(labels) if joined else labels or None])

    return Table(path, None, ["text", "label"], records())
