from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import common
from .flags import LabelFlags

# 1 is for bad input, and 2 for a wrong command.
WORSE_STATUS = 3


@dataclass
class DiffCommand(LabelFlags):
    """Show which answers change between two saved models, and which is better."""

    old: common.ModelOrFile
    new: common.ModelOrFile
    source: Annotated[
        list[Path],
        Argument(
            exists=True, help="Files or folders of texts, with labels or without."
        ),
    ]
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A table for the rows whose answer changed."),
    ] = None
    fail_if_worse: Annotated[
        bool,
        Option(
            "--fail-if-worse",
            help=f"Exit with {WORSE_STATUS} if NEW is worse by more than chance.",
        ),
    ] = False
    none_label: common.NoneLabel = None
    output_format: common.TableFormat = None
    component: common.Component = None
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.diff import diff

        keywords = self.keywords()
        keywords["needs_labels"] = keywords.pop("fail_if_worse")
        found = diff(**keywords, report=typer.echo)
        if self.fail_if_worse and found.is_worse:
            raise typer.Exit(WORSE_STATUS)
