from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.options import ReadOptions
from ..defaults import DEFAULT_EPOCHS, DEFAULT_WORDS
from . import common


def pretrain_command(
    texts: Annotated[
        list[Path], Argument(exists=True, help="Files of texts, which need no labels.")
    ],
    teacher: Annotated[
        str, Option(help="A Hugging Face sentence encoder: its name or its folder.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The file for --base.")],
    lang: common.Lang = "en",
    vectors: common.Vectors = None,
    max_words: Annotated[int, Option(help="The lexicon's most words.")] = DEFAULT_WORDS,
    epochs: Annotated[int, Option(help="Passes over the texts.")] = DEFAULT_EPOCHS,
    text_columns: common.TextColumns = None,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    seed: Annotated[int, Option(help="The seed of training.")] = 0,
    gpu_id: Annotated[
        int | None,
        Option(help="The GPU to use, or -1 for the CPU. By default, any GPU."),
    ] = None,
    force: common.Force = False,
) -> None:
    """Make a base for another language or field, from plain text."""
    from ..workflows.pretrain import pretrain

    pretrain(
        texts,
        teacher,
        output,
        lang=lang,
        vectors=vectors,
        max_words=max_words,
        epochs=epochs,
        options=ReadOptions(
            format=format, encoding=encoding, text_columns=text_columns or ()
        ),
        seed=seed,
        gpu_id=gpu_id,
        force=force,
        report=typer.echo,
    )
