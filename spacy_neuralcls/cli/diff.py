from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import common

# 1 is for bad input, and 2 for a wrong command.
WORSE_STATUS = 3


def diff_command(
    old: common.ModelOrFile,
    new: common.ModelOrFile,
    source: Annotated[
        list[Path],
        Argument(
            exists=True, help="Files or folders of texts, with labels or without."
        ),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A table for the rows whose answer changed."),
    ] = None,
    fail_if_worse: Annotated[
        bool,
        Option(
            "--fail-if-worse",
            help=f"Exit with {WORSE_STATUS} if NEW is worse by more than chance.",
        ),
    ] = False,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    rename_labels: common.RenameLabels = None,
    drop_labels: common.DropLabels = None,
    none_label: common.NoneLabel = None,
    format: common.FileFormat = None,
    output_format: common.TableFormat = None,
    encoding: common.Encoding = "utf-8",
    no_header: common.NoHeader = False,
    component: common.Component = None,
    force: common.Force = False,
) -> None:
    """Show which answers change between two saved models, and which is better."""
    arguments = common.to_arguments(locals())
    from ..workflows.diff import diff

    del arguments["fail_if_worse"]
    found = diff(**arguments, needs_labels=fail_if_worse, report=typer.echo)
    if fail_if_worse and found.is_worse:
        raise typer.Exit(WORSE_STATUS)
