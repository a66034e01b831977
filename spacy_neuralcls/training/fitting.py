"""Runs spaCy's own training on two datasets, and leaves a folder that repeats it."""

import io
import shutil
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import DIR_MODEL_BEST, train
from thinc.api import Config

from ..data.dataset import Dataset
from ..data.files.outputs import replace_outputs
from ..defaults import MODEL_FILE
from ..messages import Report, silent
from ..pipelines.compiling import MissingPartError, compile_pipeline
from ..pipelines.corpus import CORPUS, LABELS_FILE, write_corpus
from ..pipelines.history import META_KEY, describe, dev_score
from ..pipelines.loading import load_trained
from ..pipelines.saving import save_pipeline
from ..runtime.loading import digest
from ..runtime.model_file import write_model
from .vectors import literal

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
    labelled: Dataset | None = None,
    history: dict[str, Any] | None = None,
    gpu_id: int = -1,
    progress: bool = True,
    report: Report = silent,
) -> Language:
    """Train, and replace `OUTPUTS` in `folder` only once all has gone well.

    `labels` overrides those that the training data has. `labelled` is the user's own
    rows, where the training data is a teacher's. `history` is added to the record.
    """
    folder = folder.resolve()
    with replace_outputs(folder, OUTPUTS) as draft:
        parts = {"train": data[0], "dev": data[1]}
        if labelled is not None:
            parts["labelled"] = labelled
        checksums = write_corpus(draft / CORPUS, parts, labels)
        nlp = init_nlp(_with_paths(config, draft, labels), use_gpu=gpu_id)
        nlp.meta[META_KEY] = describe(labelled or data[0]) | {
            "dev_rows": len(data[1].docs),
            "corpus": checksums,
            **(history or {}),
        }
        _train(nlp, draft / "checkpoints", gpu_id, progress)
        nlp.config = _with_paths(nlp.config, folder, labels)
        save_pipeline(nlp, draft / DIR_MODEL_BEST)
        _export(nlp, draft, report)
    return nlp


def _with_paths(config: Config, folder: Path, labels: list[str] | None) -> Config:
    config = config.copy()
    for name in ("train", "dev"):
        config["paths"][name] = literal(folder / CORPUS / f"{name}.spacy")
    if labels is not None:
        # From a file, labels stay text. In the config, they could be variables.
        path = literal(folder / CORPUS / LABELS_FILE)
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
    nlp.meta[META_KEY] = history | {"dev_score": dev_score(history)}
    shutil.rmtree(checkpoints)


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
