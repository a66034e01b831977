"""When a command can use a model's file, and so do without its pipeline."""

from importlib.util import find_spec
from pathlib import Path

from ..defaults import MODEL_FILE
from ..messages import InputError, option
from ..runtime.loading import BEST_FOLDER, load_file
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
    """List the files and folders of a model, which no output may replace."""
    if not isinstance(model, str | Path):
        # A loaded pipeline knows its folder.
        path = getattr(getattr(model, "nlp", model), "path", None)
        return [] if path is None else model_inputs(path)
    path = Path(model).resolve()
    if not path.exists():
        package = find_spec(str(model)) if str(model).isidentifier() else None
        return [*map(Path, (package and package.submodule_search_locations) or ())]
    if (path / "meta.json").is_file():
        saved, beside = [path], path.parent if path.name == BEST_FOLDER else path
    else:
        saved, beside = [path] if path.is_file() else [], path
    names = (BEST_FOLDER, "model-last", MODEL_FILE, "corpus", "stages")
    return saved + [beside / name for name in names]
