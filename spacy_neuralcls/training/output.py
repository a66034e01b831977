"""The folder that training writes: the pipeline, its model file and its corpus."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.training.loop import DIR_MODEL_BEST
from thinc.api import Config

from ..data.files.drafts import draft_folder
from ..data.files.outputs import Target
from ..defaults import MODEL_FILE
from ..messages import InputError, Report, silent
from ..models.compiling import MissingPartError
from ..models.corpus import (
    BASE_FILE,
    CALIBRATION_FILE,
    CONFIG_FILE,
    CORPUS,
    LABELS_FILE,
    read_files,
    write_corpus,
)
from ..models.language import load_pipeline
from ..models.location import digest
from ..models.pipeline import PipelineModel
from ..models.saving import shareable
from ..runtime.model_file import write_model
from .config import initialize_block
from .vectors import literal

OUTPUTS = (CORPUS, MODEL_FILE, DIR_MODEL_BEST)
# The arguments of a component's `initialize` that a saved config reads from the corpus.
# From a file, labels stay text. In the config, they could be taken for variables.
FILE_SETTINGS = {"labels": LABELS_FILE, "calibration": CALIBRATION_FILE}


class HeldOut(NamedTuple):
    """Calibrated logits from the models of cross-validation.

    Attributes:
        dev: (texts, labels), each row from the model that had not seen the text.
        probes: (folds, texts, labels), for other texts that were asked about.
    """

    dev: np.ndarray
    probes: np.ndarray


@dataclass(frozen=True)
class Fitted:
    """A trained pipeline, its corpus's files by name, and any held-out logits."""

    nlp: Language
    corpus: dict[str, bytes]
    held_out: HeldOut | None = None

    @classmethod
    def load(cls, folder: Path) -> "Fitted":
        return cls.beside(load_pipeline(folder / DIR_MODEL_BEST), folder)

    @classmethod
    def beside(cls, nlp: Language, folder: Path) -> "Fitted":
        """Join a pipeline with the corpus in `folder`, whose config it takes."""
        files = read_files(folder / CORPUS)
        if CONFIG_FILE in files:
            nlp.config = Config().from_bytes(files[CONFIG_FILE], interpolate=False)
        return cls(nlp, files)

    def save(self, target: Target, report: Report = silent) -> None:
        """Publish `OUTPUTS`, all of them or none. An empty corpus is left out."""
        nlp = copy(self.nlp)
        with target.publish() as draft:
            if self.corpus:
                nlp.config = self._config_reading(target.path.resolve() / CORPUS)
                config = {CONFIG_FILE: nlp.config.to_bytes(interpolate=False)}
                write_corpus(draft / CORPUS, self.corpus | config)
                ignore_in_git(draft / CORPUS)
            shareable(nlp).to_disk(draft / DIR_MODEL_BEST)
            _export(self.nlp, draft, report)

    def _config_reading(self, corpus: Path) -> Config:
        """Point a copy of the config at `corpus`, so that it can repeat the run."""
        config = self.nlp.config.copy()
        for name in ("train", "dev"):
            config["paths"][name] = literal(corpus / f"{name}.spacy")
        if BASE_FILE in self.corpus:
            config["paths"]["base"] = literal(corpus / BASE_FILE)
        for setting, file in FILE_SETTINGS.items():
            if file in self.corpus:
                initialize_block(config)[setting] = {
                    "@readers": "spacy.read_labels.v1",
                    "path": literal(corpus / file),
                    "require": True,
                }
        return config


def check_folder(
    folder: Path, *, force: bool = False, inputs: Sequence[Path | None] = ()
) -> Target:
    """Check the output folder of a training run, and return it for publishing."""
    literal(folder.resolve())
    if (folder / CORPUS).exists() and not (folder / DIR_MODEL_BEST).exists():
        cause = "this is not from an earlier training run. Choose another output."
        raise InputError(folder / CORPUS, cause)
    return Target(folder, force=force, inputs=inputs, parts=OUTPUTS)


def check_writable(target: Target) -> None:
    """Create the folder and write in it, so that this cannot fail after a long run."""
    with draft_folder(target.path.resolve()):
        pass


def ignore_in_git(folder: Path) -> None:
    """Keep a folder that holds the user's texts out of their repository."""
    (folder / ".gitignore").write_text("*\n", "ascii")


def _export(nlp: Language, folder: Path, report: Report) -> None:
    trained = PipelineModel(nlp, component=nlp.pipe_names[-1])
    try:
        contents = trained.compile()
    except MissingPartError as error:
        if trained.task not in ("tagger", "parser"):
            report(f"There is no {MODEL_FILE}, because {error}.")
        return
    with (folder / MODEL_FILE).open("wb") as file:
        write_model(file, replace(contents, source=digest(folder / DIR_MODEL_BEST)))
