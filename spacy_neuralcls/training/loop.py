"""spaCy's training loop, with the best weights kept in memory."""

import gc
import io
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import torch
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import Example, loop
from spacy.util import registry, resolve_dot_names
from thinc.api import fix_random_seed

from ..components.scores import Scores

UNCHANGING = ("vocab", "tokenizer", "meta", "config")

Corpus = Callable[[Language], Iterable[Example]]
Evaluate = Callable[[], tuple[float, Scores]]
Info = dict[str, Any]

_generators_lock = threading.Lock()


@contextmanager
def borrow_random_generators() -> Iterator[None]:
    """spaCy seeds the process's own, so threads take turns and put the state back."""
    with _generators_lock, torch.random.fork_rng(devices=[]):
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def lean_process(*, one_thread: bool) -> Iterator[int]:
    """Yields the number of cores that torch had. A narrow network only wastes a second.

    Meanwhile the collector leaves alone what exists, most of which is Docs and modules.
    """
    cores, is_frozen = torch.get_num_threads(), gc.get_freeze_count() > 0
    gc.freeze()
    try:
        if one_thread:
            torch.set_num_threads(1)
        yield cores
    finally:
        torch.set_num_threads(cores)
        if not is_frozen:
            gc.unfreeze()


class _Uncopied:
    """`Language.update` copies every example, which is a fifth of a narrow step."""

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp

    def __getattr__(self, name: str) -> Any:
        return getattr(self._nlp, name)

    def update(
        self, examples: list[Example], *, drop: float, losses: dict, **_: Any
    ) -> None:
        [(_name, pipe)] = self.pipeline
        pipe.update(examples, drop=drop, losses=losses)


class Loop:
    """The `[training]` block of an initialised pipeline, with a new optimizer.

    `is_direct` is for a pipeline of one component that does not change its examples.
    """

    def __init__(self, nlp: Language, *, is_direct: bool = False) -> None:
        self.is_direct = is_direct
        self.nlp, self.config = nlp, nlp.config.interpolate()
        block = self.config["training"]
        self.settings = registry.resolve(block, schema=ConfigSchemaTraining)

    def steps(self, train: Corpus, evaluate: Evaluate) -> Iterator[tuple[Info, Any]]:
        """Each step's report, and whether it is the best: `None` if not evaluated."""
        nlp, settings = self.nlp, self.settings
        fix_random_seed(settings["seed"])
        steps = loop.train_while_improving(
            cast(Language, _Uncopied(nlp)) if self.is_direct else nlp,
            settings["optimizer"],
            loop.create_train_batches(
                nlp, train, settings["batcher"], settings["max_epochs"]
            ),
            evaluate,
            dropout=settings["dropout"],
            accumulate_gradient=settings["accumulate_gradient"],
            patience=settings["patience"],
            max_steps=settings["max_steps"],
            eval_frequency=settings["eval_frequency"],
            exclude=settings["frozen_components"],
            annotating_components=settings["annotating_components"],
            before_update=settings["before_update"],
        )
        return ((info, is_best) for _, info, is_best in steps)

    def weigh(self, scores: Scores) -> tuple[float, Scores]:
        """With the one score by which spaCy chooses the best step."""
        weights = self.settings["score_weights"].items()
        return sum((scores.get(name) or 0) * x for name, x in weights if x), scores

    def corpora(self) -> tuple[Corpus, Evaluate]:
        """The training set and the evaluation that the config names."""
        names = [self.settings["train_corpus"], self.settings["dev_corpus"]]
        train, dev = resolve_dot_names(self.config, names)
        weights = self.settings["score_weights"]
        return train, loop.create_evaluation_callback(self.nlp, dev, weights)

    def train_to_best(
        self, train: Corpus, evaluate: Evaluate, *, progress: bool
    ) -> None:
        """Leave the pipeline as `spacy train` would save it in model-best."""
        nlp, settings = self.nlp, self.settings
        stderr = sys.stderr if progress else io.StringIO()
        log, finish = settings["logger"](nlp, io.StringIO(), stderr)
        unchanging = [*UNCHANGING, *settings["frozen_components"]]
        try:
            for info, is_best in self.steps(train, evaluate):
                if is_best:
                    loop.update_meta(settings, nlp, info)
                    with nlp.use_params(settings["optimizer"].averages):
                        best = nlp.to_bytes(exclude=unchanging)
                log(None if is_best is None or not info["other_scores"] else info)
        finally:
            finish()
        nlp.from_bytes(best, exclude=unchanging)
