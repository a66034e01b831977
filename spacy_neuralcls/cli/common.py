"""What the commands share: their options, and errors without tracebacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.options import Task

LabelledFile = Annotated[
    Path, Argument(exists=True, dir_okay=False, help="The labelled file.")
]
ModelName = Annotated[
    str, Argument(help="A trained pipeline: its folder, or an installed package.")
]
Component = Annotated[
    str | None, Option(help="Which classifier, if the pipeline has several.")
]
FileFormat = Annotated[
    str | None, Option("--format", help="By default, taken from the file's name.")
]
Encoding = Annotated[str, Option(help="The file's text encoding.")]
TextColumns = Annotated[
    list[str] | None,
    Option("--text-column", help="The column with the text. Repeat it for several."),
]
LabelColumns = Annotated[
    list[str] | None,
    Option(
        "--label-column",
        help="The column with the label. Repeat it for one 0/1 column a label.",
    ),
]
LabelSeparator = Annotated[
    str | None, Option(help="For multi-label data: what separates a cell's labels.")
]
Xpos = Annotated[
    bool, Option("--xpos", help="CoNLL-U: take the tag from XPOS, not UPOS.")
]
Lang = Annotated[str, Option(help="The language whose tokenizer to use.")]
DevFile = Annotated[
    Path | None,
    Option(exists=True, dir_okay=False, help="By default, rows are held out."),
]
TaskName = Annotated[
    Task | None,
    Option(help="By default, as the labels show. Never regression or parser."),
]
Vectors = Annotated[
    str | None, Option(help="A spaCy package or folder with word vectors.")
]
Precision = Annotated[
    float | None, Option(help="Abstain so that this share of answers is right: 0.95.")
]
Balance = Annotated[
    bool, Option("--balance", help="Weight rare labels as much as common ones.")
]
Seed = Annotated[int, Option(help="The seed of the split and of training.")]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]


@contextmanager
def plain_errors() -> Iterator[None]:
    """The workflows raise `ValueError` or `OSError` for what a user can mend."""
    try:
        yield
    except BrokenPipeError:
        # Typer ends quietly when a reader such as `head` has had enough.
        raise
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def to_stderr(message: str) -> None:
    typer.echo(message, err=True)
