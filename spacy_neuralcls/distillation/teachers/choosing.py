"""Choosing and loading a teacher, and matching its labels to the user's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
from spacy.util import minibatch

from ...components.losses import deactivate
from ...data.labels.spellings import fold
from ...defaults import DEFAULT_TEACHER, FEW_ROWS_TEACHER, MULTILINGUAL_TEACHER
from ...messages import InputError, listed
from ...models.loading import load
from ...models.location import folder_size, locate
from ...models.model import BATCH_TEXTS, Model
from ...runtime.decisions import CatsTask
from .checkpoints import HEAD_FILE
from .fitting import stays_frozen
from .pool import TextPool
from .teacher import TransformerTeacher
from .transformer import MAX_PIECES, Transformer, progress_bar

# More labelled words than this would take the larger encoder minutes to read.
LARGE_ENCODER_WORDS = 50_000
# With more labels, the student gains more from the extra texts of a fast teacher.
LARGE_ENCODER_LABELS = 20


class ModelTeacher:
    """A trained model as a teacher, with the methods of a `TransformerTeacher`."""

    encoder = None

    def __init__(self, model: Model) -> None:
        self.model, self.labels, self.task = model, [*model.labels], model.task
        self.size = size_on_disk(model)

    def logits(self, texts: Sequence[str], *, fast: bool = False) -> np.ndarray:
        return deactivate(cast(CatsTask, self.task), self.model.scores(texts))

    def logits_by_fold(self, texts: Sequence[str], *, title: str) -> np.ndarray:
        batches = progress_bar([*minibatch(texts, BATCH_TEXTS)], title)
        return np.concatenate([*map(self.logits, batches)])[None]


@dataclass(frozen=True)
class Teacher:
    """A teacher's model, with its `columns` for each of the user's labels."""

    model: TransformerTeacher | ModelTeacher
    columns: list[int]

    @property
    def encoder(self) -> Transformer | None:
        return self.model.encoder

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """Predict in full precision: (texts, labels)."""
        return self._own_columns(self.model.logits(texts, fast=False))

    def logits_by_fold(self, texts: Sequence[str], *, title: str) -> np.ndarray:
        """Predict, perhaps in a faster precision: (1 + folds, texts, labels)."""
        return self._own_columns(self.model.logits_by_fold(texts, title=title))

    def _own_columns(self, logits: np.ndarray) -> np.ndarray:
        if not np.isfinite(found := logits[..., self.columns]).all():
            raise ValueError("The teacher's scores are not finite. Try another.")
        return found


def default_encoder(pool: TextPool, lang: str) -> str:
    """Choose the encoder that suits the language and the number of rows."""
    if lang != "en":
        return MULTILINGUAL_TEACHER
    words = sum(len(text.split()[:MAX_PIECES]) for text in pool.labelled.texts)
    is_affordable = stays_frozen(pool) and words <= LARGE_ENCODER_WORDS
    has_few_labels = len(pool.labels) <= LARGE_ENCODER_LABELS
    return FEW_ROWS_TEACHER if is_affordable and has_few_labels else DEFAULT_TEACHER


def is_trained(name: str | Path) -> bool:
    """Whether it names a classifier, and not a bare encoder."""
    is_ours = _is_model(name) or Path(name, HEAD_FILE).is_file()
    return is_ours or Transformer.classifies(name)


def load_teacher(name: str | Path, pool: TextPool) -> Teacher:
    """Load a teacher that `is_trained`, and match its labels to the pool's."""
    path, task = Path(name), pool.labelled.task
    model: TransformerTeacher | ModelTeacher
    if _is_model(name):
        model = ModelTeacher(load(name))
    elif (path / HEAD_FILE).is_file():
        # Its folds were of the rows of another run.
        model = replace(TransformerTeacher.from_disk(path), fold_heads=())
    else:
        model = TransformerTeacher.of_classifier(Transformer.load(name, with_head=True))
    if model.task not in (None, task):
        cause = f"this teacher does {model.task}, but the file is for {task}."
        raise InputError(path, cause)
    return Teacher(model, _columns(path, model.labels, pool.labels, task))


def size_on_disk(model: Model) -> int:
    """Count the bytes of a model's file or, if it has none, of its pipeline."""
    file, pipeline = model.location.file, model.location.pipeline
    return file.stat().st_size if file else folder_size(cast(Path, pipeline))


def _is_model(name: str | Path) -> bool:
    try:
        locate(name)
    except InputError:
        return False
    return True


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
