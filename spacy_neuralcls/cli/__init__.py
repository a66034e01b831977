"""The `neuralcls` command."""

import typer

from .convert import convert_command

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("convert", no_args_is_help=True)(convert_command)


@app.callback()
def main() -> None:
    """Neural text classifiers and taggers for spaCy."""
