"""How words are spelt inside brackets."""

import functools
import re
from collections.abc import Sequence

_NAMED = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "\\/": "/",
    "\\*": "*",
}
_NAMED_ESCAPE = re.compile("|".join(map(re.escape, _NAMED)))
_ESCAPE = re.compile(_NAMED_ESCAPE.pattern + r"|-U\+(00[0-7][0-9A-F])-")
_MARKS = {
    "\u2018": "`",
    "\u2019": "'",
    "\u201c": "``",
    "\u201d": "''",
    "\u2013": "--",
    "\u2014": "--",
    "\u2026": "...",
}
_TO_PENN = str.maketrans(_MARKS | {plain: name for name, plain in _NAMED.items()})
_QUOTES = ("``", "''")
_CURLY = str.maketrans("\u201c\u201d\u2018\u2019`", "\"\"'''")
_SPACE = re.compile(r"\s", re.ASCII)
_SPACE_OR_ESCAPE_START = re.compile(r"[\s\\`'-]", re.ASCII)


def unescape(atom: str) -> str:
    """Spell a word as raw text would."""
    if atom in _QUOTES:
        return '"'
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else _NAMED[m[0]], atom)


@functools.lru_cache(maxsize=2**15)
def plain_word(word: str) -> str:
    """Spell a word one way, whether from a treebank, a typewriter or a printer."""
    return _from_treebank(word).translate(_CURLY)


def escape(word: str) -> str:
    """Make an atom that `unescape` turns back into this word.

    A word that is already spelt as the Penn Treebank does stays so, and comes back raw.
    """
    atom, raw = _escape(word, _SPACE), _from_treebank(word)
    # A word that looks like another escape needs that look broken up.
    return atom if unescape(atom) == raw else _escape(raw, _SPACE_OR_ESCAPE_START)


def penn_words(words: Sequence[str], tags: Sequence[str]) -> list[str]:
    """Spell words with all the escapes of the Penn Treebank.

    A straight quote opens or closes as its tag says. Without such a tag, quotes take
    turns, and a single one opens only if another follows.
    """
    spelt, is_open, is_single_open = [], False, False
    singles = [i for i, word in enumerate(words) if word in ("'", "\u2019")]
    for i, (word, tag) in enumerate(zip(words, tags, strict=True)):
        if plain_word(word) == '"':
            by_turn = tag == "``" if tag in _QUOTES else not is_open
            is_open = by_turn if word == '"' else word in ("``", "\u201c")
            spelt.append("``" if is_open else "''")
        elif plain_word(word) == "'":
            by_turn = not is_single_open and word == "'" and i < singles[-1]
            opens = tag == "``" if tag in (*_QUOTES, "POS") else by_turn
            is_single_open = opens if word == "'" else word != "\u2019"
            spelt.append("`" if is_single_open else "'")
        else:
            spelt.append(_from_treebank(word).translate(_TO_PENN))
    return spelt


def _from_treebank(word: str) -> str:
    return '"' if word in _QUOTES else _NAMED_ESCAPE.sub(lambda m: _NAMED[m[0]], word)


def escape_label(label: str) -> str:
    """Escape only what would end the label, since labels are read as written."""
    return _escape(label, _SPACE)


def _escape(text: str, by_code: re.Pattern[str]) -> str:
    text = by_code.sub(lambda m: f"-U+{ord(m[0]):04X}-", text)
    return text.replace("(", "-LRB-").replace(")", "-RRB-")
