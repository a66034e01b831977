import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import common


def explain_command(
    model: common.ModelOrFile,
    text: Annotated[str, Argument(help="The text to classify, in quotes.")],
    label: Annotated[
        str | None, Option(help="The label to explain. By default, the answer.")
    ] = None,
    html_path: Annotated[
        Path | None, Option("--html", help="Write a page to this HTML file, too.")
    ] = None,
    component: common.Component = None,
    force: common.Force = False,
) -> None:
    """Show the words that decided a text's label."""
    from ..workflows.explain import explain

    explanation = explain(
        model, text, label=label, component=component, html_path=html_path, force=force
    )
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    typer.echo(explanation.to_text(colour=colour))
    if html_path is not None:
        typer.echo(f"Wrote {html_path}.")
