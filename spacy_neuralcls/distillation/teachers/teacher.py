"""A transformer as a teacher: fitted by `distill`, or already a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import srsly
import torch

from ...architectures.checks import check_format
from ...messages import InputError
from .checkpoints import HEAD_FILE
from .head import Head
from .transformer import Transformer

# The model's config may give a prefix since version 2, and its pooling since 3.
FORMAT_VERSION = 3


@dataclass(frozen=True)
class TransformerTeacher:
    """An encoder under a `head`, or a sequence classifier with none.

    `task` is `None` where a classifier's config does not say.

    Each of the `fold_heads` was fitted without one fold of the labelled rows. `known`
    has outputs of the transformer that need not be computed again.
    """

    transformer: Transformer
    labels: list[str]
    task: str | None
    head: Head | None = None
    fold_heads: Sequence[Head] = ()
    known: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_classifier(cls, transformer: Transformer) -> "TransformerTeacher":
        config = transformer.model.config
        tasks = {
            "single_label_classification": "textcat",
            "multi_label_classification": "multilabel",
            "regression": "regression",
        }
        labels = [str(config.id2label[i]) for i in range(config.num_labels)]
        return cls(transformer, labels, tasks.get(config.problem_type))

    @classmethod
    def from_disk(cls, folder: Path) -> "TransformerTeacher":
        transformer = Transformer.load(folder)
        try:
            saved = srsly.read_msgpack(folder / HEAD_FILE)
            if saved["version"] not in (1, 2):
                check_format("teacher", saved["version"], FORMAT_VERSION)
            heads = []
            for weights in (saved["weights"], *saved.get("folds", ())):
                heads.append(
                    Head(transformer.width, len(saved["labels"]), device="cpu")
                )
                heads[-1].load_state_dict(
                    {k: torch.tensor(v) for k, v in weights.items()}
                )
            labels, task = [*saved["labels"]], saved["task"]
            return cls(transformer, labels, task, heads[0], heads[1:])
        except (ValueError, LookupError, TypeError, RuntimeError) as error:
            cause = f"cannot read this teacher's head: {error}"
            raise InputError(folder / HEAD_FILE, cause) from error

    def to_disk(self, folder: Path) -> None:
        assert self.head is not None
        self.transformer.save(folder)
        weights, *folds = (
            {k: v.cpu().numpy() for k, v in head.state_dict().items()}
            for head in (self.head, *self.fold_heads)
        )
        saved = {
            "labels": self.labels,
            "task": self.task,
            "weights": weights,
            "folds": folds,
        }
        srsly.write_msgpack(folder / HEAD_FILE, saved | {"version": FORMAT_VERSION})

    @property
    def encoder(self) -> Transformer:
        return self.transformer.encoder

    @property
    def size(self) -> int:
        return sum(weights.nbytes for weights in self.transformer.model.parameters())

    def logits(self, texts: Sequence[str], *, fast: bool) -> np.ndarray:
        """Predict logits or, in regression, numbers: (texts, labels)."""
        outputs = self.transformer.predict(texts, fast=fast)
        return outputs if self.head is None else self.head.predict(outputs)

    def logits_by_fold(self, texts: Sequence[str], *, title: str = "") -> np.ndarray:
        """Predict with the head and then each fold's: (1 + folds, texts, labels)."""
        if self.head is None:
            return self.transformer.predict(texts, title=title)[None]
        outputs = dict(self.known)
        if new := [text for text in texts if text not in outputs]:
            outputs.update(
                zip(new, self.transformer.predict(new, title=title), strict=True)
            )
        vectors = np.array([outputs[text] for text in texts])
        return np.array([x.predict(vectors) for x in (self.head, *self.fold_heads)])
