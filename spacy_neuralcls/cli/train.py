import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..data.options import ReadOptions
from ..workflows.archs import DEFAULT_ARCH, Arch
from ..workflows.train import train
from . import common


def train_command(
    source: common.LabelledFile,
    output: Annotated[Path, Option("--output", "-o", help="The folder for the model.")],
    dev: common.DevFile = None,
    arch: Annotated[
        Arch | None, Option(help=f"The network.  [default: {DEFAULT_ARCH}]")
    ] = None,
    task: common.TaskName = None,
    vectors: common.Vectors = None,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    weight_column: Annotated[
        str | None, Option(help="A column that says how much each row counts.")
    ] = None,
    precision: common.Precision = None,
    balance: common.Balance = False,
    trees: Annotated[
        str | None,
        Option(help="A tree encoder's trees: balanced, left, right, gold or a parser."),
    ] = None,
    phrases: Annotated[
        bool, Option("--phrases", help="Learn from the label on each node of a tree.")
    ] = False,
    start_from: Annotated[
        str | None, Option("--from", help="An earlier model to continue.")
    ] = None,
    lang: Annotated[
        str | None, Option(help="The language whose tokenizer to use.  [default: en]")
    ] = None,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    xpos: common.Xpos = False,
    seed: common.Seed = 0,
    gpu_id: common.GpuId = -1,
    force: common.Force = False,
) -> None:
    """Train a classifier, a tagger or a constituency parser on a labelled file."""
    options = ReadOptions(
        format=format,
        encoding=encoding,
        text_columns=tuple(text_columns or ()),
        label_columns=tuple(label_columns or ()),
        label_separator=label_separator,
        weight_column=weight_column,
        xpos=xpos,
    )
    with common.plain_errors():
        path = train(
            source,
            output,
            dev=dev,
            options=options,
            task=task,
            arch=arch,
            vectors=vectors,
            precision=precision,
            balance=balance,
            trees=trees,
            phrases=phrases,
            start_from=start_from,
            lang=lang,
            seed=seed,
            gpu_id=gpu_id,
            force=force,
            report=typer.echo,
        ).path
    model, held_out = map(
        shlex.quote, map(str, (path, dev or output / "corpus/dev.spacy"))
    )
    use = f"predict {model} NEW_FILE --output predictions.csv"
    if task == "parser":
        use = f'parse {model} "Some text."'
    typer.echo(
        f"\nSaved {path}. To see its errors, and to label new texts:\n"
        f"  neuralcls evaluate {model} {held_out} --report report.html\n"
        f"  neuralcls {use}"
    )
