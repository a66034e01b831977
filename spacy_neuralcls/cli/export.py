from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from . import common


def export_command(
    model: common.ModelName,
    output: Annotated[
        Path, Option("--output", "-o", help="The file to write, such as model.ncls.")
    ],
    component: common.Component = None,
    force: common.Force = False,
) -> None:
    """Save a pipeline's classifier as one file, which needs only numpy."""
    from ..workflows.export import export

    export(model, output, component=component, force=force, report=typer.echo)
