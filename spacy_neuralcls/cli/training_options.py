"""The flags that the training commands share: one for each of `TrainingOptions`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from ..training.archs import DEFAULT_ARCH, Arch
from . import common
from .flags import StartFlags


@dataclass(kw_only=True)
class CommonFlags(StartFlags):
    """The flags of every command that trains, `compare` included."""

    dev: common.DevFile = None
    task: common.TaskName = None
    lang: Annotated[
        str | None, Option(help="The language whose tokenizer to use.  [default: en]")
    ] = None
    seed: common.Seed = 0
    gpu_id: common.GpuId = -1


@dataclass(kw_only=True)
class TrainingFlags(CommonFlags):
    """The flags of the commands that train one model and save it."""

    labels: Annotated[
        Path | None,
        Option(
            exists=True,
            dir_okay=False,
            help="The labels' names: one a line, or a table of label and description.",
        ),
    ] = None
    unlabelled: Annotated[
        Path | None,
        Option(exists=True, help="Texts for the names, or the teacher, to label."),
    ] = None
    arch: Annotated[
        Arch | None, Option(help=f"The network.  [default: {DEFAULT_ARCH}]")
    ] = None
    all_vectors: common.AllVectors = False
    weight_column: common.WeightColumn = None
    precision: common.Precision = None
    none_label: common.NoneLabel = None
    balance: common.Balance = False
    trees: Annotated[
        str | None,
        Option(help="The trees: parser, balanced, left, right, gold or a pipeline."),
    ] = None
    phrases: Annotated[
        bool, Option("--phrases", help="Learn from the label on each node of a tree.")
    ] = False
    start_from: Annotated[
        str | None, Option("--from", help="An earlier model to continue.")
    ] = None
    only_new: Annotated[
        bool,
        Option(
            "--only-new",
            help="With --from: do not train on the earlier model's rows again.",
        ),
    ] = False
    force: common.Force = False
