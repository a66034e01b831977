from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.files import InputError
from ..data.treebank import TreeLabels
from ..workflows.convert import Format, convert


def convert_command(
    source: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="The labelled file.")
    ],
    output: Annotated[Path, Argument(help="A .spacy file, or a folder for it.")],
    format: Annotated[
        Format | None, Option(help="By default, taken from the file's name.")
    ] = None,
    lang: Annotated[str, Option(help="The language whose tokenizer to use.")] = "en",
    encoding: Annotated[str, Option(help="The file's text encoding.")] = "utf-8",
    text_column: Annotated[
        str | None, Option(help="The column or key that holds the text.")
    ] = None,
    label_column: Annotated[
        str | None, Option(help="The column or key that holds the label.")
    ] = None,
    label_separator: Annotated[
        str | None, Option(help="For multi-label data: what separates a cell's labels.")
    ] = None,
    xpos: Annotated[
        bool, Option("--xpos", help="CoNLL-U: take the tag from XPOS, not UPOS.")
    ] = False,
    tree_labels: Annotated[
        TreeLabels | None,
        Option(help="Trees: what the labels are. By default, numbers are classes."),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace the output if it exists.")
    ] = False,
) -> None:
    """Turn CSV, TSV, JSONL, CoNLL-U or bracketed trees into a .spacy file."""
    try:
        convert(
            source,
            output,
            format=format,
            lang=lang,
            encoding=encoding,
            text_column=text_column,
            label_column=label_column,
            label_separator=label_separator,
            xpos=xpos,
            tree_labels=tree_labels,
            force=force,
            report=typer.echo,
        )
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
