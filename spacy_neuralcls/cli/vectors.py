from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..defaults import DEFAULT_WIDTH, DEFAULT_WORDS
from . import common
from .flags import TextFlags


@dataclass
class VectorsCommand(TextFlags):
    """Make small static word vectors from a transformer."""

    encoder: Annotated[
        str, Argument(help="A Hugging Face encoder: its name or its folder.")
    ]
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to give as --vectors.")
    ]
    texts: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Texts whose words need vectors."),
    ] = None
    width: Annotated[int, Option(help="The numbers in a vector.")] = DEFAULT_WIDTH
    max_words: Annotated[int, Option(help="The most vectors to make.")] = DEFAULT_WORDS
    lang: common.Lang = "en"
    gpu_id: common.GpuId = -1
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.make_vectors import make_vectors

        make_vectors(**self.keywords(), report=typer.echo)
