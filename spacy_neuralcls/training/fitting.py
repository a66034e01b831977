"""Trains a pipeline on two datasets, and saves a folder that can repeat it."""

import json
import tempfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST
from thinc.api import Config

from ..components.textcat.pipe import NeuralTextcat
from ..data.dataset import Dataset, list_every_label
from ..data.files.drafts import draft_folder
from ..data.files.outputs import Target
from ..defaults import MODEL_FILE
from ..messages import Report, silent
from ..models.compiling import MissingPartError, compile_pipeline
from ..models.corpus import (
    CALIBRATION_FILE,
    CORPUS,
    LABELS_FILE,
    corpus_files,
    write_corpus,
)
from ..models.history import FOLDS_KEY, META_KEY, describe, dev_score
from ..models.loading import load_pipeline, load_trained
from ..models.predictor import Predictor
from ..models.saving import save_pipeline
from ..runtime.drift import DRIFT_KEY, record_training
from ..runtime.loading import digest
from ..runtime.model import decide
from ..runtime.model_file import write_model
from .archs import TEXT_TASKS
from .cross_validation import Folding, HeldOut
from .loop import Loop, borrow_random_generators, lean_process
from .recipe import initialize_block, is_narrow_classifier
from .text_training import TextTraining
from .vectors import literal

# All that is saved in an output folder.
OUTPUTS = (CORPUS, MODEL_FILE, DIR_MODEL_BEST)

# The train and the dev set.
Splits = tuple[Dataset, Dataset]


@dataclass(frozen=True)
class Fitted:
    """A trained pipeline, and the contents of its corpus's files by name.

    `held_out` is from cross-validation, if there was any.
    """

    nlp: Language
    corpus: dict[str, bytes]
    held_out: HeldOut | None = None

    @classmethod
    def load(cls, folder: Path) -> "Fitted":
        files = {path.name: path.read_bytes() for path in (folder / CORPUS).iterdir()}
        return cls(load_pipeline(folder / DIR_MODEL_BEST), files)

    def save(self, target: Target, report: Report = silent) -> None:
        """Publish `OUTPUTS`, all of them or none."""
        folder = target.path.resolve()
        with target.publish() as draft:
            write_corpus(draft / CORPUS, self.corpus)
            self.nlp.config = _with_paths(self.nlp.config, folder, self.corpus)
            save_pipeline(self.nlp, draft / DIR_MODEL_BEST)
            _export(self.nlp, draft, report)


def fit(
    config: Config,
    data: Splits,
    target: Target | None = None,
    *,
    folding: Folding | None = None,
    labels: list[str] | None = None,
    labelled: Dataset | None = None,
    history: dict[str, Any] | None = None,
    gpu_id: int = -1,
    progress: bool = True,
    report: Report = silent,
) -> Fitted:
    """Train, and save in `target` if there is one.

    With `folding`, the dev rows are learned too. `labels` overrides those that the
    training data has. `labelled` is the user's own rows, where the training data is a
    teacher's. `history` is added to the record.
    """
    parts = {"train": data[0], "dev": data[1]}
    if labelled is not None:
        parts["labelled"] = labelled
    if "textcat_multilabel" in config["components"]:
        for part in data:
            list_every_label(replace(part, labels=data[0].labels))
    corpus, logits = corpus_files(parts, labels), None
    record = describe(labelled or data[0]) | {
        "dev_rows": len(data[1].docs),
        "corpus": {name: zlib.crc32(corpus[f"{name}.spacy"]) for name in parts},
        **({FOLDS_KEY: len(folding.folds)} if folding else {}),
        **(history or {}),
    }
    # Working in the output shows, before training, whether it can be written to.
    parent = (target.path if target else Path(tempfile.gettempdir())).resolve()
    with draft_folder(parent) as draft, borrow_random_generators():
        write_corpus(draft / CORPUS, corpus)
        config = _with_paths(config, draft, corpus)
        if is_narrow_classifier(config):
            run = TextTraining(config, data[0], gpu_id=gpu_id, progress=progress)
            nlp = run.nlp
            nlp.meta[META_KEY] = record
            if folding:
                logits = run.train_by_folds(data[1], folding)
                calibration = json.dumps(run.pipe.cfg["calibration"], indent=2)
                corpus[CALIBRATION_FILE] = calibration.encode("ascii")
            else:
                run.train(data[1])
        else:
            nlp = init_nlp(config, use_gpu=gpu_id)
            nlp.meta[META_KEY] = record
            with lean_process(one_thread=False):
                loop = Loop(nlp)
                loop.train_to_best(*loop.corpora(), progress=progress)
    nlp.meta[META_KEY]["dev_score"] = dev_score(nlp.meta[META_KEY])
    if data[0].task in TEXT_TASKS:
        texts = (labelled or data[0]).texts
        nlp.meta[META_KEY][DRIFT_KEY] = _record_drift(nlp, texts, data[1], logits)
    nlp.config["paths"].update(train=None, dev=None)
    fitted = Fitted(nlp, corpus, logits)
    if target is not None:
        fitted.save(target, report)
    return fitted


def _record_drift(
    nlp: Language, texts: list[str], dev: Dataset, held_out: HeldOut | None
) -> dict[str, Any]:
    predictor = Predictor(nlp, component=nlp.pipe_names[-1])
    trained = predictor.trained
    if trained.task == "regression":
        decisions = []
    elif held_out is None:
        decisions = predictor.predict(dev.texts)
    else:
        assert isinstance(trained.pipe, NeuralTextcat)
        scores = trained.pipe.readout.activate(held_out.dev)
        decisions = decide(trained.task, scores, trained.labels, trained.thresholds)
    return record_training(texts, trained.labels, decisions)


def _with_paths(config: Config, folder: Path, corpus: dict[str, bytes]) -> Config:
    config = config.copy()
    for name in ("train", "dev"):
        config["paths"][name] = literal(folder / CORPUS / f"{name}.spacy")
    # From a file, labels stay text. In the config, they could be variables.
    for setting, file in {
        "labels": LABELS_FILE,
        "calibration": CALIBRATION_FILE,
    }.items():
        if file in corpus:
            path = literal(folder / CORPUS / file)
            reader = {"@readers": "spacy.read_labels.v1", "path": path, "require": True}
            initialize_block(config)[setting] = reader
    return config


def _export(nlp: Language, folder: Path, report: Report) -> None:
    trained = load_trained(nlp, component=nlp.pipe_names[-1])
    try:
        contents = compile_pipeline(trained)
    except MissingPartError as error:
        if trained.task not in ("tagger", "parser"):
            report(f"There is no {MODEL_FILE}, because {error}.")
        return
    with (folder / MODEL_FILE).open("wb") as file:
        write_model(file, replace(contents, source=digest(folder / DIR_MODEL_BEST)))
