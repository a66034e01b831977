"""Writes tables into docs/benchmarks.md, each between its pair of markers."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

PAGE = Path("docs/benchmarks.md")


def write_table(
    name: str, header: Sequence[str], rows: Iterable[Sequence[str]], page: Path = PAGE
) -> None:
    rule = ["---", *["--:"] * (len(header) - 1)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    block = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    text, count = block.subn(lambda _: start + table + end, page.read_text("utf-8"))
    if not count:
        raise ValueError(f"{page} has no place marked for the table {name!r}.")
    page.write_text(text, "utf-8")
    print(table)
