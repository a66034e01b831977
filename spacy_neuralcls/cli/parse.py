import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.formats.reading import STDIN, read_texts
from ..messages import printable, to_stderr
from . import common
from .flags import TextFlags

# Spaces, or a sentence's last mark, tell a text from a model's name with a typo.
_TEXT = re.compile(r"\s|[.!?]$")


@dataclass
class ParseCommand(TextFlags):
    """Print each sentence's tree in brackets, or draw it."""

    model: Annotated[
        str | None,
        Argument(help="A pipeline or its package. By default, the English parser."),
    ] = None
    text: Annotated[
        str | None, Argument(help="The text, in quotes. By default, standard input.")
    ] = None
    file: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="A text on each line, or a table."),
    ] = None
    svg: Annotated[
        Path | None, Option(help="Draw the trees in this SVG file instead.")
    ] = None
    ptb: Annotated[
        bool,
        Option("--ptb", help="Spell quotes and slashes as the Penn Treebank does."),
    ] = False
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.parse import draw_parses, parse

        model, text, file, svg = self.model, self.text, self.file, self.svg
        if model is not None and text is None and not file and _is_text(model):
            model, text = None, model
        if model is not None and os.path.isfile(model):
            raise ValueError(f"{model} is no pipeline. To parse a file, use --file.")
        texts: Iterable[str]
        if text is None:
            options = self.keywords()["options"]
            texts = read_texts(file or STDIN, options, to_stderr)
        elif file:
            raise ValueError("Give either a text or --file, but not both.")
        else:
            texts = [text]
            if os.path.isfile(text):
                to_stderr("Parsing that as text. To read the file, use --file.")
        if svg:
            draw_parses(
                model, texts, svg, force=self.force, inputs=filter(None, [file])
            )
            typer.echo(printable(f"Wrote {svg}."))
            return
        for i, trees in enumerate(parse(model, texts, ptb=self.ptb)):
            # An empty line separates one text's sentences from the next one's.
            for line in ["", *trees] if i else trees:
                typer.echo(printable(line))


def _is_text(argument: str) -> bool:
    return bool(_TEXT.search(argument)) and not os.path.exists(argument)
