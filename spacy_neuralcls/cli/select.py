from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from . import common


def select_command(
    model: common.ModelOrFile,
    pool: Annotated[
        list[Path],
        Argument(exists=True, help="Tables, folders, or one text on each line."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The table to fill in.")],
    count: Annotated[int, Option(metavar="N", help="How many texts to pick.")] = 100,
    exclude: Annotated[
        list[Path] | None,
        Option(exists=True, help="A file of texts to leave out. Repeatable."),
    ] = None,
    text_columns: common.TextColumns = None,
    format: common.FileFormat = None,
    output_format: common.TableFormat = None,
    encoding: common.Encoding = "utf-8",
    no_header: common.NoHeader = False,
    component: common.Component = None,
    force: common.Force = False,
) -> None:
    """Pick the unlabelled texts that are most worth labelling next."""
    arguments: dict[str, Any] = locals() | {"exclude": exclude or None}
    from ..workflows.select import select

    select(**arguments, report=typer.echo)
