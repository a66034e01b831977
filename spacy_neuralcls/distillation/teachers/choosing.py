"""Loading or fine-tuning a teacher, and matching its labels to the user's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from spacy.util import get_package_path, is_package
from tqdm import tqdm

from ...components.losses import deactivate
from ...data.labels.spellings import fold
from ...messages import InputError, Report, listed
from ...pipelines.loading import Trained, folder_size, load_trained
from ...runtime.decisions import CatsTask
from ..stages import Stages
from ..texts import TextPool
from .checkpoints import HEAD_FILE
from .fine_tuning import fine_tune
from .teacher import TransformerTeacher
from .transformer import Transformer


@dataclass(frozen=True)
class PipelineTeacher:
    trained: Trained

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

    def logits(
        self, texts: Sequence[str], *, fast: bool = True, title: str = ""
    ) -> np.ndarray:
        found = self.model.logits(texts, fast=fast, title=title)[:, self.columns]
        if not np.isfinite(found).all():
            raise ValueError("The teacher's scores are not finite. Try another.")
        return found


def find_teacher(
    name: str | Path,
    pool: TextPool,
    stages: Stages,
    key: str,
    *,
    seed: int,
    progress: bool,
    report: Report,
) -> Teacher:
    """A trained model as it is, or a bare encoder after fine-tuning."""
    path, task = Path(name), pool.labelled.task
    model: TransformerTeacher | PipelineTeacher
    if _is_pipeline(name):
        model = PipelineTeacher(load_trained(name))
    elif (path / HEAD_FILE).is_file():
        model = TransformerTeacher.from_disk(path)
    elif Transformer.classifies(name):
        model = TransformerTeacher.of_classifier(Transformer.load(name, with_head=True))
    else:

        def build(folder: Path) -> None:
            encoder, labelled = Transformer.load(name), pool.labelled
            report(f"Fine-tuning {name} on {len(labelled.texts):,} labelled texts.")
            if encoder.prefix:
                report(f"Each text is read after the prefix {encoder.prefix!r}.")
            head = fine_tune(
                encoder,
                labelled,
                pool.unlabelled,
                seed=seed,
                progress=progress,
                report=report,
            )
            TransformerTeacher(encoder, pool.labels, task, head).to_disk(folder)

        model = TransformerTeacher.from_disk(stages.run("teacher", key, build))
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
