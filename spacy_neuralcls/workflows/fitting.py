"""Runs spaCy's own training on two datasets, and leaves a folder that repeats it."""

import io
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train
from thinc.api import Config

from ..components.targets import WEIGHT_KEY
from ..data.dataset import Dataset
from ..data.outputs import replace_outputs
from ..defaults import MODEL_FILE
from ..runtime.loading import digest
from ..runtime.model_file import write_model
from .export import MissingPartError, compile_pipeline
from .models import META_KEY, load_trained
from .progress import HISTORY_VERSION
from .saving import save_pipeline
from .vectors import literal

CORPUS = "corpus"
# All that `fit` writes in its folder.
OUTPUTS = (CORPUS, MODEL_FILE, DIR_MODEL_BEST)

# The train and the dev set.
Splits = tuple[Dataset, Dataset]


def fit(
    config: Config,
    data: Splits,
    folder: Path,
    *,
    labels: list[str] | None = None,
    history: dict[str, Any] | None = None,
    gpu_id: int = -1,
    progress: bool = True,
    report: Callable[[str], None] = lambda _: None,
) -> Language:
    """Train, and replace `OUTPUTS` in `folder` only once all has gone well.

    `labels` overrides those that the training data has, and `history` what is
    recorded of that data.
    """
    folder = folder.resolve()
    with replace_outputs(folder, OUTPUTS) as draft:
        _write_corpus(draft / CORPUS, data, labels)
        nlp = init_nlp(_with_paths(config, draft, labels), use_gpu=gpu_id)
        nlp.meta[META_KEY] = history or describe(data[0])
        _train(nlp, draft / "checkpoints", gpu_id, progress)
        nlp.config = _with_paths(nlp.config, folder, labels)
        save_pipeline(nlp, draft / DIR_MODEL_BEST)
        _export(nlp, draft, report)
    return nlp


def _write_corpus(folder: Path, data: Splits, labels: list[str] | None) -> None:
    folder.mkdir()
    for name, dataset in zip(("train", "dev"), data, strict=True):
        # User data makes each Doc several times slower to read.
        weighted = any(WEIGHT_KEY in doc.user_data for doc in dataset.docs)
        doc_bin = DocBin(docs=dataset.docs, store_user_data=weighted)
        doc_bin.to_disk(folder / f"{name}.spacy")
    if labels is not None:
        srsly.write_json(folder / "labels.json", labels)


def _with_paths(config: Config, folder: Path, labels: list[str] | None) -> Config:
    config = config.copy()
    for name in ("train", "dev"):
        config["paths"][name] = literal(folder / CORPUS / f"{name}.spacy")
    if labels is not None:
        # From a file, labels stay text. In the config, they could be variables.
        path = literal(folder / CORPUS / "labels.json")
        reader = {"@readers": "spacy.read_labels.v1", "path": path, "require": True}
        pipe = config["nlp"]["pipeline"][-1]
        config["initialize"]["components"] = {pipe: {"labels": reader}}
    return config


def _train(nlp: Language, checkpoints: Path, gpu_id: int, progress: bool) -> None:
    """Leaves `nlp` with the best weights, and the whole run's history."""
    checkpoints.mkdir()
    # The vocab holds the vectors, which would cost seconds at each checkpoint.
    vars(nlp)["to_disk"] = partial(nlp.to_disk, exclude=["vocab"])
    try:
        stderr = sys.stderr if progress else io.StringIO()
        train(nlp, checkpoints, use_gpu=gpu_id, stdout=io.StringIO(), stderr=stderr)
    finally:
        del vars(nlp)["to_disk"]
    history = nlp.meta[META_KEY]
    nlp.from_disk(checkpoints / DIR_MODEL_BEST, exclude=["vocab"])
    nlp.meta[META_KEY] = history
    shutil.rmtree(checkpoints)


def _export(nlp: Language, folder: Path, report: Callable[[str], None]) -> None:
    trained = load_trained(nlp, component=nlp.pipe_names[-1])
    try:
        contents = compile_pipeline(trained)
    except MissingPartError as error:
        if trained.task not in ("tagger", "parser"):
            report(f"There is no {MODEL_FILE}, because {error}.")
        return
    with (folder / MODEL_FILE).open("wb") as file:
        write_model(file, replace(contents, source=digest(folder / DIR_MODEL_BEST)))


def describe(dataset: Dataset) -> dict[str, Any]:
    """What later commands need to find columns, and to work out a baseline."""
    docs = dataset.docs
    history: dict[str, Any] = {
        "version": HISTORY_VERSION,
        "read_options": asdict(dataset.options),
        "rows": len(docs),
    }
    if dataset.task == "regression":
        history["means"] = {
            name: float(np.mean([doc.cats[name] for doc in docs if name in doc.cats]))
            for name in dataset.labels
        }
    else:
        if dataset.task == "tagger":
            labels = [token.tag_ for doc in docs for token in doc if token.tag]
        else:
            labels = [name for doc in docs for name in doc.cats if doc.cats[name]]
        history["label_counts"] = dict(Counter(labels))
    return history
