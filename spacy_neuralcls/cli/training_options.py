"""The flags that `train` and `distill` share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from ..training.archs import DEFAULT_ARCH, Arch
from . import common


def _training_arguments(
    *,
    dev: common.DevFile = None,
    arch: Annotated[
        Arch | None, Option(help=f"The network.  [default: {DEFAULT_ARCH}]")
    ] = None,
    task: common.TaskName = None,
    vectors: common.Vectors = None,
    all_vectors: common.AllVectors = False,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    rename_labels: common.RenameLabels = None,
    drop_labels: common.DropLabels = None,
    weight_column: common.WeightColumn = None,
    precision: common.Precision = None,
    none_label: common.NoneLabel = None,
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
    only_new: Annotated[
        bool,
        Option(
            "--only-new",
            help="With --from: do not train on the earlier model's rows again.",
        ),
    ] = False,
    lang: Annotated[
        str | None, Option(help="The language whose tokenizer to use.  [default: en]")
    ] = None,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    seed: common.Seed = 0,
    gpu_id: common.GpuId = -1,
    force: common.Force = False,
) -> dict[str, Any]:
    """The keyword arguments of the function `train`."""
    return common.to_arguments(locals())


def with_training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` these flags. It gets their values in its parameter `training`."""
    own = dict(inspect.signature(command).parameters)
    del own["training"]
    shared = inspect.signature(_training_arguments).parameters

    @functools.wraps(command)
    def run(**flags: Any) -> None:
        training = _training_arguments(**{name: flags.pop(name) for name in shared})
        command(training=training, **flags)

    # Typer reads the flags from the signature.
    run.__signature__ = inspect.Signature([*own.values(), *shared.values()])  # type: ignore[attr-defined]
    return run
