"""The flags that `train` and `distill` share."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from . import common


def _training_arguments(
    *,
    dev: common.DevFile = None,
    arch: common.Network = None,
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
    balance: common.Balance = False,
    trees: common.Trees = None,
    phrases: common.Phrases = False,
    start_from: common.StartFrom = None,
    only_new: common.OnlyNew = False,
    lang: common.ModelLang = None,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    seed: common.Seed = 0,
    gpu_id: common.GpuId = -1,
    force: common.Force = False,
) -> dict[str, Any]:
    """The keyword arguments of the function `train`."""
    arguments = dict(locals())
    reading = inspect.signature(common.read_options).parameters
    given = {name: arguments.pop(name) for name in reading if name in arguments}
    return arguments | {"options": common.read_options(**given)}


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
