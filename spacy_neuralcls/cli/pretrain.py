from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..defaults import DEFAULT_EPOCHS, DEFAULT_WORDS
from . import common
from .flags import TextFlags


@dataclass
class PretrainCommand(TextFlags):
    """Make a base for another language or field, from plain text."""

    texts: Annotated[
        list[Path], Argument(exists=True, help="Files of texts, which need no labels.")
    ]
    teacher: Annotated[
        str, Option(help="A Hugging Face sentence encoder: its name or its folder.")
    ]
    output: Annotated[Path, Option("--output", "-o", help="The file for --base.")]
    lang: common.Lang = "en"
    vectors: common.Vectors = None
    stress: Annotated[
        Path | None,
        Option(exists=True, help="Labelled rows whose distinctions matter most."),
    ] = None
    max_words: Annotated[int, Option(help="The lexicon's most words.")] = DEFAULT_WORDS
    epochs: Annotated[int, Option(help="Passes over the texts.")] = DEFAULT_EPOCHS
    seed: Annotated[int, Option(help="The seed of training.")] = 0
    gpu_id: Annotated[
        int | None,
        Option(help="The GPU to use, or -1 for the CPU. By default, any GPU."),
    ] = None
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.pretrain import pretrain

        pretrain(**self.keywords(), report=typer.echo)
