from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import common
from .flags import TextFlags


@dataclass
class SelectCommand(TextFlags):
    """Pick the unlabelled texts that are most worth labelling next."""

    model: common.ModelOrFile
    pool: Annotated[
        list[Path],
        Argument(exists=True, help="Tables, folders, or one text on each line."),
    ]
    output: Annotated[Path, Option("--output", "-o", help="The table to fill in.")]
    count: Annotated[int, Option(metavar="N", help="How many texts to pick.")] = 100
    exclude: Annotated[
        list[Path] | None,
        Option(exists=True, help="A file of texts to leave out. Repeatable."),
    ] = None
    output_format: common.TableFormat = None
    component: common.Component = None
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.select import select

        self.exclude = self.exclude or None
        select(**self.values(), report=typer.echo)
