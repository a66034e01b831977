"""One spelling for all the forms that a reader would call the same text.

Saved weights depend on these rules: a change needs a new version.
"""

import re
import unicodedata
from collections.abc import Sequence

# Controls that are not white space, and characters that Unicode draws as nothing.
_INVISIBLE = (
    r"\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5"
    r"\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff"
    r"\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_PLAIN = {
    **dict.fromkeys("`\xb4\u02bc\u2018\u2019\u201a\u201b\u2032", "'"),
    **dict.fromkeys("\xab\xbb\u201c\u201d\u201e\u201f", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2014\u2015", " -- "),
}
_UNUSUAL = re.compile(f"[{_INVISIBLE}{''.join(_PLAIN)}]")
_VISIBLE = re.compile(rf"[^\s{_INVISIBLE}]")


def normalize(text: str) -> str:
    """The text in NFKC, with ASCII quotes and dashes, and single spaces.

    Invisible characters are dropped. Case is kept.
    """
    return " ".join(normalize_characters(text).split())


def normalize_characters(text: str) -> str:
    """`normalize`, except that runs of white space stay."""
    text = _UNUSUAL.sub(_replace, text)
    if not unicodedata.is_normalized("NFKC", text):
        text = _UNUSUAL.sub(_replace, unicodedata.normalize("NFKC", text))
    return text.replace("''", '"')


def is_blank(text: str) -> bool:
    """Whether it has nothing but white space and invisible characters."""
    return _VISIBLE.search(text) is None


def find_blanks(texts: Sequence[str]) -> list[int]:
    """The positions of the texts that are blank."""
    if all(map(_VISIBLE.search, texts)):
        return []
    return [i for i, text in enumerate(texts) if is_blank(text)]


def _replace(match: re.Match[str]) -> str:
    return _PLAIN.get(match[0], "")
