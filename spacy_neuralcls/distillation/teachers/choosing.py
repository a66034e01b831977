"""Choosing and loading a teacher, and matching its labels to the user's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
from spacy.util import get_package_path, is_package
from tqdm import tqdm

from ...components.losses import deactivate
from ...data.labels.spellings import fold
from ...defaults import DEFAULT_TEACHER, FEW_ROWS_TEACHER, MULTILINGUAL_TEACHER
from ...messages import InputError, listed
from ...models.location import folder_size
from ...models.pipeline import PipelineModel
from ...runtime.decisions import CatsTask
from ..texts import TextPool
from .checkpoints import HEAD_FILE
from .fitting import stays_frozen
from .teacher import TransformerTeacher
from .transformer import MAX_PIECES, Transformer

# More labelled words than this would take the larger encoder minutes to read.
LARGE_ENCODER_WORDS = 50_000
# With more labels, the student gains more from the extra texts of a fast teacher.
LARGE_ENCODER_LABELS = 20


@dataclass(frozen=True)
class PipelineTeacher:
    trained: PipelineModel

    @property
    def labels(self) -> list[str]:
        return [*self.trained.labels]

    @property
    def task(self) -> str:
        return self.trained.task

    @property
    def size(self) -> int:
        assert self.trained.nlp.path is not None
        return folder_size(self.trained.nlp.path)

    def logits(
        self, texts: Sequence[str], *, fast: bool, title: str = ""
    ) -> np.ndarray:
        bar = tqdm(
            texts, title, unit="text", leave=False, disable=None if title else True
        )
        scores = [[*self.trained.cats(d).values()] for d in self.trained.nlp.pipe(bar)]
        return deactivate(cast(CatsTask, self.task), np.array(scores))


@dataclass(frozen=True)
class Teacher:
    """`columns` has the model's column for each of the user's labels."""

    model: TransformerTeacher | PipelineTeacher
    columns: list[int]

    @property
    def encoder(self) -> Transformer | None:
        if isinstance(self.model, PipelineTeacher):
            return None
        return self.model.transformer.encoder

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """In full precision."""
        return self._own_columns(self.model.logits(texts, fast=False))

    def logits_by_fold(self, texts: Sequence[str], *, title: str) -> np.ndarray:
        """(1 + folds, texts, labels), and perhaps in a faster precision."""
        if isinstance(self.model, PipelineTeacher):
            return self._own_columns(
                self.model.logits(texts, fast=True, title=title)[None]
            )
        return self._own_columns(self.model.logits_by_fold(texts, title=title))

    def _own_columns(self, logits: np.ndarray) -> np.ndarray:
        if not np.isfinite(found := logits[..., self.columns]).all():
            raise ValueError("The teacher's scores are not finite. Try another.")
        return found


def default_encoder(pool: TextPool, lang: str) -> str:
    if lang != "en":
        return MULTILINGUAL_TEACHER
    words = sum(len(text.split()[:MAX_PIECES]) for text in pool.labelled.texts)
    is_affordable = stays_frozen(pool) and words <= LARGE_ENCODER_WORDS
    has_few_labels = len(pool.labels) <= LARGE_ENCODER_LABELS
    return FEW_ROWS_TEACHER if is_affordable and has_few_labels else DEFAULT_TEACHER


def is_trained(name: str | Path) -> bool:
    """Whether it names a classifier, and not a bare encoder."""
    is_ours = _is_pipeline(name) or Path(name, HEAD_FILE).is_file()
    return is_ours or Transformer.classifies(name)


def load_teacher(name: str | Path, pool: TextPool) -> Teacher:
    """`name` must be trained."""
    path, task = Path(name), pool.labelled.task
    model: TransformerTeacher | PipelineTeacher
    if _is_pipeline(name):
        model = PipelineTeacher(PipelineModel(name))
    elif (path / HEAD_FILE).is_file():
        # Its folds were of the rows of another run.
        model = replace(TransformerTeacher.from_disk(path), fold_heads=())
    else:
        model = TransformerTeacher.of_classifier(Transformer.load(name, with_head=True))
    if model.task not in (None, task):
        cause = f"this teacher does {model.task}, but the file is for {task}."
        raise InputError(path, cause)
    return Teacher(model, _columns(path, model.labels, pool.labels, task))


def _is_pipeline(name: str | Path) -> bool:
    is_installed = isinstance(name, str) and name.isidentifier() and is_package(name)
    folder = get_package_path(str(name)) if is_installed else Path(name)
    return (folder / "meta.json").is_file() or (folder / "model-best").is_dir()


def _columns(
    path: Path, known: list[str], labels: list[str], task: CatsTask
) -> list[int]:
    if task == "regression" and len(known) == len(labels) == 1:
        return [0]
    # A classifier that was saved without names calls its labels LABEL_0 and so on.
    position = {fold(name).removeprefix("label_"): i for i, name in enumerate(known)}
    position |= {fold(name): i for i, name in enumerate(known)}
    if missing := [label for label in labels if fold(label) not in position]:
        raise InputError(
            path,
            f"this teacher has the labels {listed(known)}, and lacks "
            f"{listed(missing)}. Rename the file's labels, or name an encoder to "
            "fine-tune.",
        )
    return [position[fold(label)] for label in labels]
