from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .. import wording
from . import common

if TYPE_CHECKING:
    from ..workflows.compare import Comparison


def compare_command(
    source: common.LabelledFiles,
    dev: common.DevFile = None,
    test: common.DevFile = None,
    archs: Annotated[
        list[str] | None,
        Option("--arch", help="Only this --arch of train, or stock. Repeatable."),
    ] = None,
    task: common.TaskName = None,
    vectors: common.Vectors = None,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    rename_labels: common.RenameLabels = None,
    drop_labels: common.DropLabels = None,
    lang: common.Lang = "en",
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    xpos: common.Xpos = False,
    seed: common.Seed = 0,
    gpu_id: common.GpuId = -1,
) -> None:
    """Train every encoder and stock spaCy on labelled files, and tabulate them."""
    arguments = common.to_arguments(dict(locals(), archs=archs or ()))
    from ..workflows.compare import compare

    if results := compare(**arguments, report=typer.echo):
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
