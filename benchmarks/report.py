"""Write tables into the manual, each between its pair of markers."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

PAGE, README = Path("docs/reference/benchmarks.md"), Path("README.md")


def write_table(
    name: str, header: Sequence[str], rows: Iterable[Sequence[str]], page: Path = PAGE
) -> None:
    rule = ["---", *["--:"] * (len(header) - 1)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    block = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    text, count = block.subn(
        lambda _: f"{start}\n{table}\n{end}", page.read_text("utf-8")
    )
    if not count:
        raise ValueError(f"{page} has no place marked for the table {name!r}.")
    page.write_text(text, "utf-8")
    print(table)


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def with_mean(shares: Sequence[float]) -> list[str]:
    """Show each share as a percentage, and then their mean."""
    return [*map(percent, (*shares, mean(shares)))]


def rounded(rate: float) -> str:
    """Show two significant digits, since the third would change with each run."""
    return f"{float(f'{rate:.2g}'):,g}"
