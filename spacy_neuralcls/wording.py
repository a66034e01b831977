"""Numbers and users' strings, as the terminal and the pages show them."""

from .messages import abridged, printable

UNDEFINED = "\N{EN DASH}"


def shorten(text: str, limit: int) -> str:
    """Make one printable line from at most `limit` characters of `text`."""
    return printable(abridged(" ".join(text.split()), limit))


def quoted(label: str) -> str:
    """Show a label in quotes."""
    return f"'{shorten(label, 60)}'"


def percent(share: float | None) -> str:
    """Show a share as a percentage."""
    return UNDEFINED if share is None else f"{share:.1%}"


def number(value: float | None) -> str:
    """Show three significant digits, or every digit of a large number."""
    if value is None:
        return UNDEFINED
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def score(name: str, value: float | None) -> str:
    """Show a correlation as a number, and any other score as a percentage."""
    return number(value) if "Pearson" in name else percent(value)


def columns(rows: list[list[str]]) -> str:
    """Lay out a table for the terminal, aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)
