"""What the reader and the writer of CSV and TSV must agree on."""

from ..cells import NUMBER

# Before Python 3.11, `csv` refuses a null. No decoded text holds a lone surrogate.
NULL_MASK = "\udc00"
# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = tuple("=+-@\t\r")


def escape_formula(text: str) -> str:
    """Add an apostrophe, also to text that looks escaped, so that it can be undone."""
    return f"'{text}" if _needs_escape(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text[:1] == "'" and _needs_escape(text) else text


def _needs_escape(text: str) -> bool:
    bare = text.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) and not NUMBER.fullmatch(bare)
