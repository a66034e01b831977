"""spaCy's training loop, with the best weights kept in memory."""

import io
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import loop
from spacy.util import registry, resolve_dot_names
from thinc.api import fix_random_seed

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


def train_to_best(nlp: Language, *, progress: bool) -> None:
    """Leave an initialised `nlp` as `spacy train` would save it in model-best."""
    config = nlp.config.interpolate()
    fix_random_seed(config["training"]["seed"])
    settings = registry.resolve(config["training"], schema=ConfigSchemaTraining)
    train, dev = resolve_dot_names(
        config, [settings["train_corpus"], settings["dev_corpus"]]
    )
    optimizer, frozen = settings["optimizer"], settings["frozen_components"]
    steps = loop.train_while_improving(
        nlp,
        optimizer,
        loop.create_train_batches(
            nlp, train, settings["batcher"], settings["max_epochs"]
        ),
        loop.create_evaluation_callback(nlp, dev, settings["score_weights"]),
        dropout=settings["dropout"],
        accumulate_gradient=settings["accumulate_gradient"],
        patience=settings["patience"],
        max_steps=settings["max_steps"],
        eval_frequency=settings["eval_frequency"],
        exclude=frozen,
        annotating_components=settings["annotating_components"],
        before_update=settings["before_update"],
    )
    stderr = sys.stderr if progress else io.StringIO()
    log, finish = settings["logger"](nlp, io.StringIO(), stderr)
    unchanging = ["vocab", "tokenizer", "meta", "config", *frozen]
    try:
        for _, info, is_best in steps:
            if is_best:
                loop.update_meta(settings, nlp, info)
                with nlp.use_params(optimizer.averages):
                    best = nlp.to_bytes(exclude=unchanging)
            log(None if is_best is None else info)
    finally:
        finish()
    nlp.from_bytes(best, exclude=unchanging)
