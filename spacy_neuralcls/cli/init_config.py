from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.files.outputs import Target
from ..training.archs import DEFAULT_ARCH, Arch, ConfigTask
from . import common
from .common import shell_quote


def init_config_command(
    output: Annotated[
        Path, Argument(allow_dash=True, help="The file to write, or - to print it.")
    ] = Path("-"),
    task: Annotated[ConfigTask, Option(help="What to predict.")] = "textcat",
    arch: Annotated[Arch, Option(help="The network.")] = DEFAULT_ARCH,
    base: common.Base = None,
    no_base: common.NoBase = False,
    vectors: common.Vectors = None,
    all_vectors: common.AllVectors = False,
    precision: common.Precision = None,
    balance: common.Balance = False,
    lang: common.Lang = "en",
    train: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="A .spacy file to size training by."),
    ] = None,
    force: common.Force = False,
) -> None:
    """Write a full config, to go on with spacy train."""
    from ..workflows.init_config import init_config

    config = init_config(
        task=task,
        arch=arch,
        base=common.chosen_base(base, no_base),
        vectors=vectors,
        all_vectors=all_vectors,
        precision=precision,
        balance=balance,
        lang=lang,
        corpus=train,
    )
    text = config.to_str(interpolate=False)
    if output == Path("-"):
        typer.echo(text)
        return
    Target(output, force=force, inputs=[train]).write_text(text)
    train = train or Path("corpus/train.spacy")
    dev = train.with_name("dev.spacy")
    tool = "spacy" if task in ("ner", "tagger+textcat") else "neuralcls"
    typer.echo(
        f"Wrote {output}. Once {tool} convert has made both .spacy files, run:\n"
        f"  python -m spacy train {shell_quote(output)} --output training "
        f"--paths.train {shell_quote(train)} --paths.dev {shell_quote(dev)}"
    )
