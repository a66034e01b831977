"""A saved pipeline, as the commands see it: ours, or one with a stock component."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import spacy
import torch
from spacy.language import Language
from spacy.pipeline import MultiLabel_TextCategorizer, Tagger, TextCategorizer
from spacy.tokens import Doc
from thinc.api import require_cpu, require_gpu

from ..architectures.bridge.devices import check_device
from ..architectures.embed.own_vectors import all_layers
from ..architectures.normal_docs import is_blank_doc
from ..components.parser.pipe import ConstituencyParser
from ..components.textcat.pipe import NeuralTextcat
from ..components.textcat.shared_labels import is_overwritten
from ..components.tokenizer import use_linear_time
from ..data.files.outputs import Target
from ..data.options import Task
from ..messages import InputError, option
from ..runtime.decisions import NO_TEXT, Decision, choose
from .damage import check_files, find_unreadable
from .history import META_KEY


class Location(NamedTuple):
    folder: Path
    is_package: bool


@dataclass(frozen=True)
class Trained:
    nlp: Language
    pipe: NeuralTextcat | TextCategorizer | ConstituencyParser | Tagger

    @property
    def task(self) -> Task:
        if isinstance(self.pipe, NeuralTextcat):
            return self.pipe.task
        if isinstance(self.pipe, MultiLabel_TextCategorizer):
            return "multilabel"
        if isinstance(self.pipe, ConstituencyParser):
            return "parser"
        return "tagger" if isinstance(self.pipe, Tagger) else "textcat"

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.pipe.labels)

    @property
    def history(self) -> dict[str, Any]:
        """What `train` recorded. It is empty for a pipeline from `spacy train`."""
        return self.nlp.meta.get(META_KEY, {})

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability that each label needs, under textcat or multilabel."""
        if isinstance(self.pipe, NeuralTextcat):
            return self.pipe.thresholds
        shared: Any = 0.0 if self.task == "textcat" else self.pipe.cfg["threshold"]
        return dict.fromkeys(self.labels, shared)

    @property
    def precision(self) -> float | None:
        return self.pipe.precision if isinstance(self.pipe, NeuralTextcat) else None

    @property
    def none_label(self) -> str | None:
        if isinstance(self.pipe, NeuralTextcat):
            return self.pipe.settings.none_label
        return None

    def cats(self, doc: Doc) -> dict[str, float]:
        """This component's scores on a processed Doc, by plain label."""
        if is_overwritten(self.nlp, self.pipe):
            scores = self.pipe.predict([doc])[0].tolist()  # type: ignore[union-attr]
            return dict(zip(self.labels, scores, strict=True))
        prefix = getattr(self.pipe, "prefix", "")
        return {label: doc.cats[prefix + label] for label in self.pipe.labels}

    def decide(self, doc: Doc) -> Decision:
        """The answer for a processed Doc, under textcat or multilabel."""
        if is_blank_doc(doc):
            return NO_TEXT
        return choose(self.cats(doc), self.thresholds, exclusive=self.task == "textcat")


def load_trained(
    model: str | Path | Language, *, component: str | None = None, gpu_id: int = -1
) -> Trained:
    """`model` is a pipeline, its folder or package, or the output of `train`."""
    if gpu_id >= 0 and isinstance(model, Language):
        _check_is_on_gpu(model)
    use_gpu(gpu_id)
    nlp = model if isinstance(model, Language) else load_pipeline(model)
    source = Path("the pipeline" if isinstance(model, Language) else model)
    for kinds in ((NeuralTextcat, TextCategorizer), ConstituencyParser, Tagger):
        found = {
            name: pipe
            for name, pipe in nlp.pipeline
            if isinstance(pipe, kinds) and component in (None, name)
        }
        if len(found) > 1:
            names = " and ".join(found)
            cause = f"it holds {names}. Choose one with {option('component')}."
            raise InputError(source, cause)
        if found:
            trained = Trained(nlp, *found.values())
            if nlp is not model and trained.task == "tagger":
                _disable_other_taggers(trained)
            return trained
    called = f" called {component!r}" if component else ""
    raise InputError(
        source,
        f"there is no classifier or tagger{called} among {nlp.pipe_names}, nor a "
        "constituency parser.",
    )


def _check_is_on_gpu(nlp: Language) -> None:
    if any(layer.ops.device_type == "cpu" for layer in all_layers(nlp)):
        raise ValueError(
            f"{option('gpu_id')} cannot move a pipeline that was loaded on the CPU. "
            "Give its folder, or call spacy.require_gpu() before loading it."
        )


def _disable_other_taggers(trained: Trained) -> None:
    """Another tagger could overwrite this one's tags."""
    for name, pipe in trained.nlp.pipeline:
        if type(pipe) is Tagger and pipe is not trained.pipe:
            trained.nlp.disable_pipe(name)


def find_pipeline(name: str | Path) -> Location:
    path = Path(name)
    if (path / "model-best").is_dir():
        return Location(path / "model-best", is_package=False)
    if isinstance(name, str) and spacy.util.is_package(name):
        return Location(spacy.util.get_package_path(str(name)), is_package=True)
    if path.is_file() and path.suffix == ".ncls":
        raise InputError(
            path,
            "this needs the pipeline's folder. A model file serves only predict, "
            "evaluate, explain and spacy_neuralcls.load.",
        )
    if not (path / "meta.json").is_file():
        cause = "this is neither a trained pipeline's folder nor an installed package."
        raise InputError(path, cause)
    return Location(path, is_package=False)


def load_pipeline(name: str | Path) -> Language:
    folder, is_package = find_pipeline(name)
    if not is_package:
        check_files(folder)
    try:
        return use_linear_time(spacy.load(str(name) if is_package else folder))
    except (MemoryError, torch.OutOfMemoryError) as error:
        cause = f"there is not enough memory to load it. {error}"
        raise InputError(Path(name), cause) from error
    except Exception as error:
        # spaCy, numpy and msgpack each have their own errors for a damaged file.
        place = Path(name) if is_package else find_unreadable(folder)
        raise InputError(place, f"cannot load the pipeline: {error}") from error


def check_pipeline_output(
    output: Path, force: bool, inputs: list[Path | None]
) -> Target:
    """Check the place for a pipeline: an empty folder or, with `force`, a pipeline."""
    is_empty = output.is_dir() and not any(output.iterdir())
    if output.exists() and not (is_empty or (output / "meta.json").is_file()):
        cause = "it exists, and is not a pipeline that could be replaced."
        raise InputError(output, cause)
    return Target(output, force=force, inputs=inputs, folder=True)


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def use_gpu(gpu_id: int) -> None:
    if gpu_id >= 0:
        try:
            require_gpu(gpu_id)
            check_device()
        except ValueError as error:
            require_cpu()
            raise ValueError(
                f"Cannot use {option('gpu_id', gpu_id)}: {error}"
            ) from None
