from typing import Annotated

import typer
from typer import Argument, Option

from ..wording import percent, shorten
from . import common


def suggest_command(
    model: common.ModelName,
    text: Annotated[str, Argument(help="The words so far, in quotes.")],
    count: Annotated[
        int, Option("--count", "-n", min=1, help="How many words to list.")
    ] = 5,
) -> None:
    """List the words that a language model expects next."""
    from ..workflows.suggest import suggest

    for word, probability in suggest(model, text, count=count):
        typer.echo(f"{percent(probability):>6}  {shorten(word, 70)}")
