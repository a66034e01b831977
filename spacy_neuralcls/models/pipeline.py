"""A component of a spaCy pipeline, ours or a stock one, as a `Model`."""

# The attributes of `Model` are properties here, so that they follow the pipeline.
# mypy: disable-error-code="override"

from collections.abc import Iterable
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from spacy.language import Language
from spacy.pipeline import MultiLabel_TextCategorizer, Tagger, TextCategorizer
from spacy.tokens import Doc

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.classifier import Classifier
from ..architectures.embed.own_vectors import all_layers
from ..architectures.encoders.layer import Encoding
from ..components.parser.pipe import ConstituencyParser
from ..components.textcat.pipe import NeuralTextcat
from ..data.options import Task
from ..messages import InputError, check_count, option
from ..runtime.feature_columns import Column, read_cells
from ..runtime.model_file import Contents
from ..trees.drawing import brackets
from .attribution import weigh_doc
from .compiling import MissingPartError, compile_pipeline
from .corpus import find_corpus
from .engine import EngineModel
from .history import META_KEY
from .language import borrow, open_pipeline, run_pipeline, use_gpu
from .location import Location
from .model import Model, Weight, check_texts

Pipe: TypeAlias = NeuralTextcat | TextCategorizer | ConstituencyParser | Tagger
# Where the user names no component, the first of these kinds that is there is taken.
KINDS = ((NeuralTextcat, TextCategorizer), ConstituencyParser, Tagger)


class PipelineModel(Model):
    """Gives the answers of `nlp.pipe`, and skips its Docs where the engine can.

    It follows later changes to the pipeline, such as more training.

    Args:
        model: A pipeline, its folder or package, or the output of `train`.
        component: Which component, if the pipeline has several.
        gpu_id: The GPU to use, or -1 for the CPU.
        threads: How many threads the engine spreads a large batch over.

    Attributes:
        nlp: The pipeline.
        pipe: Its classifier, tagger or parser.
    """

    def __init__(
        self,
        model: str | PathLike[str] | Language | Model,
        *,
        component: str | None = None,
        gpu_id: int = -1,
        threads: int = 1,
    ) -> None:
        self._threads = check_count("threads", threads)
        if gpu_id >= 0 and isinstance(model, Language):
            _check_is_on_gpu(model)
        use_gpu(gpu_id)
        self.nlp, self.location = open_pipeline(model)
        if isinstance(model, PipelineModel):
            component = component or model.pipe.name
        self.pipe: Pipe = _choose_pipe(self.nlp, component, self.location)
        self._is_named = component is not None
        self.lang = str(self.nlp.lang)
        self._compiled: tuple[Any, EngineModel | None] = None, None
        if isinstance(model, str | PathLike) and self.task == "tagger":
            # Another tagger could overwrite this one's tags.
            for name, pipe in self.nlp.pipeline:
                if type(pipe) is Tagger and pipe is not self.pipe:
                    self.nlp.disable_pipe(name)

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
    def thresholds(self) -> dict[str, float]:
        if isinstance(self.pipe, NeuralTextcat):
            return self.pipe.thresholds
        shared: Any = self.pipe.cfg["threshold"] if self.task == "multilabel" else 0.0
        return dict.fromkeys(self.labels, shared)

    @property
    def precision(self) -> float | None:
        return self.pipe.precision if isinstance(self.pipe, NeuralTextcat) else None

    @property
    def none_label(self) -> str | None:
        is_ours = isinstance(self.pipe, NeuralTextcat)
        return self.pipe.settings.none_label if is_ours else None

    @property
    def columns(self) -> list[Column]:
        return self.pipe.columns.fitted if isinstance(self.pipe, NeuralTextcat) else []

    @property
    def history(self) -> dict[str, Any]:
        return self.nlp.meta.get(META_KEY, {})

    @property
    def max_length(self) -> int:
        return self.nlp.max_length

    @property
    def makes_docs(self) -> bool:
        return self._engine_model() is None

    def cats(self, doc: Doc) -> dict[str, float]:
        """Return this component's scores on a processed Doc, by plain label."""
        if _is_overwritten(self.nlp, self.pipe):
            scores = self.pipe.predict([doc])[0].tolist()  # type: ignore[union-attr]
            return dict(zip(self.labels, scores, strict=True))
        prefix = getattr(self.pipe, "prefix", "")
        return {label: doc.cats[prefix + label] for label in self.pipe.labels}

    def compile(self) -> Contents:
        """Return the contents of its model file, or raise `MissingPartError`."""
        if not self.has_scores:
            raise MissingPartError(f"a {self.task}, and runs only text classifiers")
        return compile_pipeline(self.nlp, self.pipe, self.thresholds)

    def annotate(self, texts: Iterable[str]) -> list[dict[str, list[str]]]:
        if self.has_scores:
            return super().annotate(texts)
        return run_pipeline(self.nlp, texts, self._annotations)

    def components(self) -> dict[str, Model]:
        found: dict[str, Model] = {self.pipe.name: self}
        for kinds in () if self._is_named else KINDS:
            pipes = _find_pipes(self.nlp, kinds)
            if len(pipes) == 1 and (name := next(iter(pipes))) not in found:
                found[name] = PipelineModel(self.nlp, component=name)
        return found

    def weigh(self, text: str, label: str) -> list[Weight]:
        (text,) = check_texts([text], self.max_length)
        with borrow(self.nlp):
            return weigh_doc(self.pipe, self.nlp(str(text)), label)

    def find_rows(self, part: str) -> Path | None:
        return find_corpus(self.nlp, part)

    def __getstate__(self) -> dict[str, Any]:
        # A copy has a pipeline of its own, and compiles that when it is first used.
        return vars(self) | {"_compiled": (None, None)}

    def _scores(self, texts: list[str], *, needs_blanks: bool = True) -> np.ndarray:
        if (model := self._engine_model()) is not None:
            return model._scores(texts, needs_blanks=needs_blanks)
        if columns := self.columns:
            read_cells(columns, texts)
        rows = run_pipeline(self.nlp, texts, lambda doc: [*self.cats(doc).values()])
        return np.array(rows).reshape(len(texts), len(self.labels))

    def _embed(self, texts: list[str]) -> np.ndarray:
        if (model := self._engine_model()) is not None:
            return model._embed(texts)
        if self.pipe.model.name not in CLASSIFIERS:
            raise ValueError(f"embed needs the model {' or '.join(CLASSIFIERS)}.")
        embed = Classifier(self.pipe.model).text_vectors
        rows = run_pipeline(self.nlp, texts, lambda doc: embed([doc]))
        return np.concatenate(rows or [embed([])])

    def _annotations(self, doc: Doc) -> dict[str, list[str]]:
        if isinstance(self.pipe, ConstituencyParser):
            return {"trees": brackets(doc, self.pipe.spans_key)}
        words = [token for token in doc if not token.is_space]
        return {"tokens": [x.text for x in words], "tags": [x.tag_ for x in words]}

    def _engine_model(self) -> EngineModel | None:
        """Return the engine's model for the pipeline as it is now, if it has one."""
        nlp, pipe = self.nlp, self.pipe
        if len(nlp.pipeline) > 1 or pipe.model.name not in CLASSIFIERS:
            return None
        if (engine := Classifier(pipe.model).engine(nlp.vocab)).network is None:
            return None
        topics = id(Classifier(pipe.model).topics)
        stamp = engine, pipe.cfg.get("calibration"), topics, nlp.tokenizer
        known, model = self._compiled
        if known != stamp:
            try:
                model = EngineModel(self.compile(), threads=self._threads)
            except MissingPartError:
                model = None
            self._compiled = stamp, model
        return model


def _is_overwritten(nlp: Language, pipe: Any) -> bool:
    """Say whether a later component replaces one of this one's scores in `doc.cats`."""
    later = takewhile(lambda named: named[1] is not pipe, reversed(nlp.pipeline))
    return any(
        not _cats_keys(each).isdisjoint(_cats_keys(pipe))
        for name, each in later
        if "doc.cats" in nlp.get_pipe_meta(name).assigns
    )


def _cats_keys(pipe: Any) -> set[str]:
    return {getattr(pipe, "prefix", "") + name for name in getattr(pipe, "labels", ())}


def _find_pipes(nlp: Language, kinds: Any, named: str | None = None) -> dict[str, Any]:
    """Find the pipes of some kinds, but a tree encoder's parser only if it is named."""
    read = {key for layer in all_layers(nlp) if (key := Encoding(layer).spans_key)}
    return {
        name: pipe
        for name, pipe in nlp.pipeline
        if isinstance(pipe, kinds)
        and (name == named or getattr(pipe, "spans_key", None) not in read)
    }


def _choose_pipe(nlp: Language, component: str | None, location: Location) -> Pipe:
    for kinds in KINDS:
        found = _find_pipes(nlp, kinds, component)
        if component in found:
            return found[component]
        if component is not None:
            continue
        if len(found) > 1:
            names = " and ".join(found)
            cause = f"it holds {names}. Choose one with {option('component')}."
            raise InputError(location.name, cause)
        if found:
            return next(iter(found.values()))
    called = f" called {component!r}" if component else ""
    raise InputError(
        location.name,
        f"there is no classifier or tagger{called} among {nlp.pipe_names}, nor a "
        "constituency parser.",
    )


def _check_is_on_gpu(nlp: Language) -> None:
    if any(layer.ops.device_type == "cpu" for layer in all_layers(nlp)):
        raise ValueError(
            f"{option('gpu_id')} cannot move a pipeline that was loaded on the CPU. "
            "Give its folder, or call spacy.require_gpu() before loading it."
        )
