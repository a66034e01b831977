"""One spelling for all the forms that a reader would call the same text.

Saved weights depend on these rules, so a model records which form it reads. Form 2
adds to form 1: it drops optional marks, and puts spaces into scripts that have none.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

# The form that new models read.
LATEST_FORM = 2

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
# A run that may have more combining marks than Unicode's stream-safe limit of 30.
_MANY_MARKS = re.compile(r"(?:[^\w\s\x00-\u02ff]|[\uff9e\uff9f]){31,}")
# Letters that NFKC may join to the one before, as Hangul's vowels and finals, and
# primes, which become single quotes and so pair up.
_JOINING = re.compile(r"[\u1161-\u11ff\U00016d40-\U00016d7f\u2032]")

# Marks that most writers leave out: Hebrew's points and accents, Arabic's vowel marks
# and tatweel, and Syriac's points. Those that NFKC joins to a letter are spelling.
_OPTIONAL = (
    r"\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\ufb1e\u0610-\u061a\u0640"
    r"\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u08ca-\u08ff"
    r"\u0711\u0730-\u074a"
)
# What goes with pointed text: alef wasla, maqaf, geresh and gershayim.
_UNPOINTED = {"\u0671": "\u0627", "\u05be": "-", "\u05f3": "'", "\u05f4": '"'}
_POINTED = re.compile(f"[{_OPTIONAL}{''.join(_UNPOINTED)}]")
# NFKC would put a space before each of these spacing forms of Arabic's marks.
_SPACING_MARKS = re.compile(r"[\ufc5e-\ufc63\ufe70-\ufe7f]")

# Thai, Lao, Myanmar, Khmer, CJK punctuation, kana and Chinese, except for their digits.
_UNSPACED = (
    r"\u0e00-\u0e4f\u0e5a-\u0ecf\u0eda-\u0eff\u1000-\u103f\u104a-\u109f\u1780-\u17df"
    r"\u3001-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
# The vowels and tones of those scripts that are written on a letter.
_ON_LETTER = "".join(
    mark
    for mark in map(
        chr, [*range(0xE00, 0x10A0), *range(0x1780, 0x17E0), 0x3099, 0x309A]
    )
    if unicodedata.category(mark).startswith("M")
)
_UNSPACED_CHARACTER = re.compile(f"([{_UNSPACED}][{_ON_LETTER}]*)")


def normalize(text: str, form: int = 1) -> str:
    """Bring a text to NFKC, with ASCII quotes and dashes, and single spaces.

    Invisible characters are dropped. Case is kept.
    """
    text = normalize_characters(text, form)
    return " ".join((space_characters(text) if form > 1 else text).split())


def normalize_word(word: str, form: int = 1) -> str:
    """Do what `normalize` does to a token, which stays whole in any script."""
    return " ".join(normalize_characters(word, form).split())


def normalize_characters(text: str, form: int = 1) -> str:
    """Do what `normalize` does to the characters, and leave the spacing as it is."""
    text = _UNUSUAL.sub(_replace, text)
    if not unicodedata.is_normalized("NFKC", text):
        if form > 1:
            text = _SPACING_MARKS.sub("", text)
        text = unicodedata.normalize("NFKC", _MANY_MARKS.sub(_order_marks, text))
        text = _UNUSUAL.sub(_replace, text)
    if form > 1 and not text.isascii():
        text = _POINTED.sub(lambda match: _UNPOINTED.get(match[0], ""), text)
    return text.replace("''", '"')


def respell(char: str, form: int) -> str | None:
    """Give a character's part of the normal form, or `None` if its neighbours matter.

    Joined, such parts are the normal form once doubled spaces and quotes are merged.
    """
    if not _UNUSUAL.match(char):
        spelt = unicodedata.normalize("NFKD", char)
        is_mark = unicodedata.category(spelt[0]).startswith("M")
        if is_mark or _JOINING.match(spelt) or _SPACING_MARKS.match(char):
            return None
    piece = normalize_characters(char, form)
    return re.sub(r"\s", " ", space_characters(piece) if form > 1 else piece)


def space_characters(text: str) -> str:
    """Put spaces around each character of a script that has none."""
    return text if text.isascii() else " ".join(_UNSPACED_CHARACTER.split(text))


def spaced_offsets(text: str) -> list[int]:
    """Map each offset in `space_characters(text)` to the offset in `text`."""
    offsets: list[int] = []
    start = 0
    for piece in _UNSPACED_CHARACTER.split(text):
        # The space after a piece has the offset of its end.
        offsets += range(start, start + len(piece) + 1)
        start += len(piece)
    return offsets


def is_blank(text: str) -> bool:
    """Whether it has nothing but white space and invisible characters."""
    return _VISIBLE.search(text) is None


def find_blanks(texts: Sequence[str]) -> list[int]:
    """The positions of the texts that are blank."""
    # Most texts start with visible ASCII, and a comparison is quicker than a search.
    return [i for i, x in enumerate(texts) if not "!" <= x < "\x7f" and is_blank(x)]


def _replace(match: re.Match[str]) -> str:
    return _PLAIN.get(match[0], "")


def _order_marks(match: re.Match[str]) -> str:
    """Decompose a run and sort its marks, which NFKC does in quadratic time."""
    decomposed = "".join(unicodedata.normalize("NFKD", char) for char in match[0])
    runs = groupby(decomposed, lambda char: unicodedata.combining(char) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
