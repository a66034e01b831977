"""How words are spelt inside brackets."""

import re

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
_ESCAPE = re.compile("|".join(map(re.escape, _NAMED)) + r"|-U\+(00[0-7][0-9A-F])-")
_QUOTES = ("``", "''")
_CURLY = str.maketrans("\u201c\u201d\u2018\u2019`", "\"\"'''")
_SPACE = re.compile(r"\s", re.ASCII)
_SPACE_OR_ESCAPE_START = re.compile(r"[\s\\`'-]", re.ASCII)


def unescape(atom: str) -> str:
    """The word as raw text would spell it."""
    if atom in _QUOTES:
        return '"'
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else _NAMED[m[0]], atom)


def plain_quotes(word: str) -> str:
    """One spelling for the quote marks of treebanks, typewriters and printers."""
    return '"' if word in _QUOTES else word.translate(_CURLY)


def escape(word: str) -> str:
    """An atom that `unescape` turns back into exactly this word."""
    plain = _escape(word, _SPACE)
    # A word that itself looks like an escape needs that look broken up.
    return plain if unescape(plain) == word else _escape(word, _SPACE_OR_ESCAPE_START)


def escape_label(label: str) -> str:
    """Labels are read as written, so only what would end one is replaced."""
    return _escape(label, _SPACE)


def _escape(text: str, by_code: re.Pattern[str]) -> str:
    text = by_code.sub(lambda m: f"-U+{ord(m[0]):04X}-", text)
    return text.replace("(", "-LRB-").replace(")", "-RRB-")
