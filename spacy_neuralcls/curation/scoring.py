"""A classifier in any form, ready to score texts."""

from typing import NamedTuple

import numpy as np

from ..data.options import ReadOptions
from ..evaluation.models import AnyModel, resolve_model
from ..models.loading import Trained
from ..models.predictor import Predictor
from ..runtime.model import Model
from ..training.archs import TEXT_TASKS


class Scorer(NamedTuple):
    trained: Trained | Model
    model: Predictor | Model

    @classmethod
    def load(cls, model: AnyModel, component: str | None, command: str) -> "Scorer":
        trained = resolve_model(model, component=component)
        if trained.task not in TEXT_TASKS:
            raise ValueError(f"{command} is for classifiers, not a {trained.task}.")
        if isinstance(trained, Model):
            return cls(trained, trained)
        return cls(trained, Predictor(trained.nlp, component=trained.pipe.name))

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions.of_history(self.trained.history)

    def scores(self, texts: list[str]) -> np.ndarray:
        return self.model.scores(texts)
