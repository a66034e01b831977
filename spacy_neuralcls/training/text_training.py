"""Training a narrow classifier on Docs that are already in memory.

The result is what `spacy train` gives. But each text is read and split once, and an
evaluation does not also time and score the tokenizer.
"""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from spacy.attrs import LOWER, ORTH
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, loop
from spacy.util import load_model_from_config
from thinc.api import Config, fix_random_seed, set_gpu_allocator

from ..architectures.embed.char_cnn import word_embed
from ..architectures.embed.own_vectors import only_keys
from ..components.textcat.pipe import NeuralTextcat
from ..data.dataset import Dataset
from ..models.history import META_KEY
from .cross_validation import Folding, HeldOut, Validation, cross_validate
from .loop import Loop, lean_process


class TextTraining:
    """`config` has a `neural_textcat` and nothing else."""

    def __init__(
        self, config: Config, data: Dataset, *, gpu_id: int, progress: bool
    ) -> None:
        system = config["system"]
        fix_random_seed(system["seed"])
        if gpu_id >= 0:
            set_gpu_allocator(system["gpu_allocator"])
        self.nlp = load_model_from_config(config, auto_fill=True)
        self.gpu_id, self.progress = gpu_id, progress
        self.examples = make_examples(self.nlp, data)
        self.nlp.initialize(lambda: self.examples)

    @property
    def pipe(self) -> NeuralTextcat:
        return self.nlp.pipeline[-1][1]  # type: ignore[return-value]

    def train(self, dev: Dataset) -> None:
        """`dev` chooses the step, and calibrates."""
        examples, run = make_examples(self.nlp, dev), Loop(self.nlp, is_direct=True)
        docs = [example.predicted for example in examples]
        with lean_process(one_thread=True), self._few_vectors(docs):
            run.train_to_best(
                lambda _: self.examples,
                lambda: run.weigh(self.pipe.assess(examples, calibrate=True)),
                progress=self.progress,
            )
        # The engine rounds the whole table of vectors a little differently.
        _, scores = run.weigh(self.pipe.assess(examples, calibrate=True))
        self.nlp.meta["performance"] |= {
            name: scores[name] for name in self.nlp.meta["performance"].keys() & scores
        }

    def train_by_folds(self, dev: Dataset, folding: Folding) -> HeldOut:
        """Cross-validation chooses the step, and calibrates."""
        nlp, examples = self.nlp, make_examples(self.nlp, dev)
        probes = [*map(nlp.make_doc, folding.probes)]
        docs = probes + [example.predicted for example in examples]
        with lean_process(one_thread=True) as cores, self._few_vectors(docs):
            found = cross_validate(
                nlp,
                lambda fold: make_examples(nlp, folding.data(fold, dev)),
                examples,
                folding.folds,
                probes,
                processes=cores if self.gpu_id < 0 else 1,
                progress=self.progress,
            )
            self._log(found)
            record, steps = nlp.meta[META_KEY], found.best["step"]
            nlp.config["training"].update(
                max_steps=steps, eval_frequency=steps, patience=0
            )
            self.pipe.cfg["calibration"] = found.calibration
            run = Loop(nlp, is_direct=True)
            # Of steps with the same score, the last is kept.
            run.train_to_best(
                lambda _: self.examples, lambda: (0.0, {}), progress=self.progress
            )
        nlp.meta[META_KEY] = record
        loop.update_meta(run.settings, nlp, found.best)
        return found.logits

    @contextmanager
    def _few_vectors(self, others: list[Doc]) -> Iterator[None]:
        """Keep only the vectors of the examples and `others`, to compile fast."""
        classifier = self.pipe.classifier
        attrs, own = word_embed(classifier.embed).attrs, classifier.own_vectors
        if own:
            docs = [example.predicted for example in self.examples] + others
            docs = classifier.read(docs, is_train=True)
            keys = np.concatenate([doc.to_array([ORTH, LOWER]).ravel() for doc in docs])
            attrs["own_vectors"] = only_keys(own, np.unique(keys))
        try:
            yield
        finally:
            if own:
                attrs["own_vectors"] = own

    def _log(self, found: Validation) -> None:
        stderr = sys.stderr if self.progress else io.StringIO()
        log, finish = Loop(self.nlp).settings["logger"](self.nlp, io.StringIO(), stderr)
        for point in found.points:
            log(point | {"checkpoints": [(found.best["score"], found.best["step"])]})
        finish()


def make_examples(nlp: Language, data: Dataset) -> list[Example]:
    examples = []
    for text, gold in zip(data.texts, data.docs, strict=True):
        doc = nlp.make_doc(text)
        # The component changes neither, so one Doc can be both.
        doc.cats, doc.user_data = gold.cats, gold.user_data
        examples.append(Example(doc, doc))
    return examples
