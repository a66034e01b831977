from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .. import wording
from . import common
from .training_options import CommonFlags

if TYPE_CHECKING:
    from ..workflows.compare import Comparison


@dataclass
class CompareCommand(CommonFlags):
    """Train every encoder and stock spaCy on labelled files, and tabulate them."""

    source: common.LabelledFiles
    test: common.DevFile = None
    archs: Annotated[
        list[str] | None,
        Option("--arch", help="Only this --arch of train, or stock. Repeatable."),
    ] = None
    xpos: common.Xpos = False

    def __post_init__(self) -> None:
        from ..workflows.compare import compare

        self.archs = self.archs or []
        if results := compare(**self.keywords(), report=typer.echo):
            typer.echo("\n" + _table(results))


def _table(results: "list[Comparison]") -> str:
    first = results[0].score
    show = partial(wording.score, first.name)
    rows = [["", f"Test {first.name}", "95% interval", "Training", "Texts/s", "Size"]]
    for name, score, seconds, rate, size in sorted(
        results, key=lambda r: -r.score.value
    ):
        interval = (
            "-" if score.low is None else f"{show(score.low)} to {show(score.high)}"
        )
        costs = f"{seconds:,.0f} s", f"{rate:,.0f}", f"{size / 1e6:,.0f} MB"
        rows.append([name, show(score.value), interval, *costs])
    rows.append(["baseline", show(first.baseline), "", "", "", ""])
    return wording.columns(rows)
