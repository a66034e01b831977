"""One Doc for each sentence of a CoNLL-U file."""

import re
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...messages import InputError, abridged, option

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")


class _Entry(NamedTuple):
    line: int
    id: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    deps: str
    misc: str

    @property
    def space_after(self) -> bool:
        return "SpaceAfter=No" not in self.misc.split("|")


def read_conllu(
    path: Path, lines: Iterable[str], vocab: Vocab, *, xpos: bool
) -> Iterator[tuple[int, Doc]]:
    """Yield each sentence with its line. `token.tag_` is UPOS, or with `xpos` XPOS."""
    tagged = False
    for entries in _blocks(path, lines):
        doc = _sentence(path, entries, vocab, xpos)
        tagged = tagged or doc.has_annotation("TAG")
        yield entries[0].line, doc
    if not tagged:
        column, advice = ("XPOS", "Leave out") if xpos else ("UPOS", "Try")
        cause = f"no word has a tag in {column}. {advice} {option('xpos', True)}."
        raise InputError(path, cause)


def read_conllu_texts(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the text of each sentence with its line."""
    for entries in _blocks(path, lines):
        pairs = zip(*_words(path, entries), strict=True)
        words = (f"{word.form} " if space else word.form for word, space in pairs)
        yield entries[0].line, "".join(words)


def _blocks(path: Path, lines: Iterable[str]) -> Iterator[list[_Entry]]:
    numbered = enumerate(lines, 1)
    for filled, block in groupby(numbered, key=lambda item: bool(item[1].strip())):
        entries = [
            _entry(path, number, line)
            for number, line in block
            if filled and not line.lstrip().startswith("#")
        ]
        if entries:
            yield entries


def _entry(path: Path, number: int, line: str) -> _Entry:
    fields = [field.strip(" ") for field in line.rstrip("\t \r\n").split("\t")]
    if len(fields) != 10:
        cause = f"expected 10 fields separated by tabs, found {len(fields)}."
        raise InputError(path, cause, number)
    if not all(fields):
        raise InputError(path, "a field is empty. Write _ for no value.", number)
    return _Entry(number, *fields)


def _words(path: Path, entries: list[_Entry]) -> tuple[list[_Entry], list[bool]]:
    """Get a sentence's words, and whether a space follows each."""
    words: list[_Entry] = []
    contractions = []
    for entry in entries:
        if match := _RANGE.fullmatch(entry.id):
            contractions.append((int(match[1]) - 1, int(match[2]), entry))
        elif entry.id == str(len(words) + 1):
            words.append(entry)
        elif not _EMPTY_NODE.fullmatch(entry.id):
            cause = (
                f"expected word number {len(words) + 1}, found {abridged(entry.id)!r}. "
                "A blank line must separate sentences."
            )
            raise InputError(path, cause, entry.line)
    if not words:
        raise InputError(path, "this sentence has no words.", entries[0].line)
    spaces = [word.space_after for word in words]
    for start, end, entry in contractions:
        if not 0 <= start < end <= len(words):
            raise InputError(path, f"there are no words {entry.id}.", entry.line)
        # "do" and "n't" join up again. "de" and "el" do not spell "del".
        apart = "".join(word.form for word in words[start:end]) != entry.form
        spaces[start:end] = [apart] * (end - start - 1) + [entry.space_after]
    spaces[-1] = False
    return words, spaces


def _sentence(path: Path, entries: list[_Entry], vocab: Vocab, xpos: bool) -> Doc:
    words, spaces = _words(path, entries)
    heads = _heads(path, words)
    return Doc(
        vocab,
        words=[word.form for word in words],
        spaces=spaces,
        tags=[_value(word.xpos if xpos else word.upos) for word in words],
        pos=[word.upos if word.upos in UNIVERSAL_TAGS else "" for word in words],
        lemmas=[_value(word.lemma) for word in words],
        morphs=[_morph(path, word) for word in words],
        heads=heads,
        deps=[_relation(word) for word in words] if heads else None,
        sent_starts=None if heads else [i == 0 for i in range(len(words))],
    )


def _heads(path: Path, words: list[_Entry]) -> list[int] | None:
    """Find each word's head, or `None` unless the whole sentence is parsed."""
    if any(word.head == "_" for word in words):
        return None
    index = {word.id: i for i, word in enumerate(words)}
    for word in words:
        if word.head != "0" and word.head not in index:
            cause = f"the head {abridged(word.head)!r} is not a word of this sentence."
            raise InputError(path, cause, word.line)
    links = {word.id: [word.head] for word in words}
    try:
        TopologicalSorter(links).prepare()
    except CycleError as error:
        line = words[index[error.args[1][0]]].line
        raise InputError(path, "this word's heads lead back to it.", line) from None
    return [index.get(word.head, i) for i, word in enumerate(words)]


def _relation(word: _Entry) -> str:
    return "ROOT" if word.head == "0" else _value(word.deprel) or "dep"


def _morph(path: Path, word: _Entry) -> str:
    feats = _value(word.feats)
    if feats and any(feature.count("=") != 1 for feature in feats.split("|")):
        cause = f"features must be Name=Value pairs, found {abridged(feats)!r}."
        raise InputError(path, cause, word.line)
    return feats


def _value(field: str) -> str:
    return "" if field == "_" else field
