from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.options import ReadOptions
from ..defaults import DEFAULT_WIDTH, DEFAULT_WORDS
from . import common


def vectors_command(
    encoder: Annotated[
        str, Argument(help="A Hugging Face encoder: its name or its folder.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to give as --vectors.")
    ],
    texts: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Texts whose words need vectors."),
    ] = None,
    width: Annotated[int, Option(help="The numbers in a vector.")] = DEFAULT_WIDTH,
    max_words: Annotated[int, Option(help="The most vectors to make.")] = DEFAULT_WORDS,
    lang: common.Lang = "en",
    text_columns: common.TextColumns = None,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    no_header: common.NoHeader = False,
    gpu_id: common.GpuId = -1,
    force: common.Force = False,
) -> None:
    """Make small static word vectors from a transformer."""
    from ..workflows.make_vectors import make_vectors

    make_vectors(
        encoder,
        output,
        texts=texts,
        options=ReadOptions(
            text_columns=text_columns or (),
            format=format,
            encoding=encoding,
            no_header=no_header,
        ),
        width=width,
        max_words=max_words,
        lang=lang,
        gpu_id=gpu_id,
        force=force,
        report=typer.echo,
    )
