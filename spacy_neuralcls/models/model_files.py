"""When a command can use a model's file, and so do without its pipeline."""

from pathlib import Path

from ..messages import InputError, option
from ..runtime.loading import load_file
from ..runtime.model import Model


def find_model_file(
    model: object, component: str | None, gpu_id: int = -1, *, threads: int = 1
) -> Model | None:
    """The model in a file, or in the one that `train` wrote beside a pipeline."""
    if not isinstance(model, str | Path):
        return None
    if component is None and gpu_id < 0:
        return load_file(model, threads=threads)
    if Path(model).is_file():
        raise InputError(
            Path(model),
            "a model file holds one classifier, and runs on the CPU. Leave out "
            f"{option('component')} and {option('gpu_id')}.",
        )
    return None


def model_inputs(model: object) -> list[Path]:
    """For `check_output`, so that no output replaces the model."""
    return [Path(model)] if isinstance(model, str | Path) else []
