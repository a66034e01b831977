"""The flags that the training commands share.

Each such command is a dataclass, so that it can inherit flags. Typer reads its fields
as it would a function's parameters, and runs the command by creating it.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from ..training.archs import DEFAULT_ARCH, Arch
from . import common


@dataclass(kw_only=True)
class CommonFlags:
    """The flags of every command that trains, `compare` included."""

    dev: common.DevFile = None
    task: common.TaskName = None
    vectors: common.Vectors = None
    text_columns: common.TextColumns = None
    label_columns: common.LabelColumns = None
    label_separator: common.LabelSeparator = None
    rename_labels: common.RenameLabels = None
    drop_labels: common.DropLabels = None
    lang: Annotated[
        str | None, Option(help="The language whose tokenizer to use.  [default: en]")
    ] = None
    format: common.FileFormat = None
    encoding: common.Encoding = "utf-8"
    no_header: common.NoHeader = False
    seed: common.Seed = 0
    gpu_id: common.GpuId = -1

    def keywords(self) -> dict[str, Any]:
        """Give the flags as the keyword arguments of the command's function."""
        return common.to_arguments(vars(self))


@dataclass(kw_only=True)
class TrainingFlags(CommonFlags):
    """The flags of the commands that train one model and save it."""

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
        Option(help="A tree encoder's trees: balanced, left, right, gold or a parser."),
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
