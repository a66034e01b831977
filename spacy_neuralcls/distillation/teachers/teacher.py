"""A transformer as a teacher: fine-tuned by `distill`, or already a classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import srsly
import torch

from ...architectures.checks import check_format
from ...messages import InputError
from .checkpoints import HEAD_FILE
from .head import Head
from .transformer import Transformer

# Since version 2, the model's config may give a prefix for every text.
FORMAT_VERSION = 2


@dataclass(frozen=True)
class TransformerTeacher:
    """`task` is `None` where a classifier's config does not say."""

    transformer: Transformer
    labels: list[str]
    task: str | None
    head: Head | None = None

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
            if saved["version"] != 1:
                check_format("teacher", saved["version"], FORMAT_VERSION)
            head = Head(transformer.width, len(saved["labels"]), device="cpu")
            weights = {k: torch.tensor(v) for k, v in saved["weights"].items()}
            head.load_state_dict(weights)
            return cls(transformer, [*saved["labels"]], saved["task"], head)
        except (ValueError, LookupError, TypeError, RuntimeError) as error:
            cause = f"cannot read this teacher's head: {error}"
            raise InputError(folder / HEAD_FILE, cause) from error

    def to_disk(self, folder: Path) -> None:
        assert self.head is not None
        self.transformer.save(folder)
        weights = {k: v.cpu().numpy() for k, v in self.head.state_dict().items()}
        saved = {"labels": self.labels, "task": self.task, "weights": weights}
        srsly.write_msgpack(folder / HEAD_FILE, saved | {"version": FORMAT_VERSION})

    @property
    def size(self) -> int:
        return sum(weights.nbytes for weights in self.transformer.model.parameters())

    def logits(
        self, texts: Sequence[str], *, fast: bool, title: str = ""
    ) -> np.ndarray:
        """(texts, labels). In regression, these are the numbers."""
        outputs = self.transformer.predict(texts, fast=fast, title=title)
        return outputs if self.head is None else self.head.predict(outputs)
