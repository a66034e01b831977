"""Rehearsal: training a model towards the answers of an earlier copy of itself."""

import warnings
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model

from ..runtime.decisions import CatsTask
from ..runtime.readout import activate
from .losses import loss_and_gradient


def earlier_model(pipe: Any) -> Model | None:
    if pipe._rehearsal_model is None:
        message = f"'{pipe.name}' has nothing to rehearse before nlp.resume_training()."
        warnings.warn(message, stacklevel=1)
    return pipe._rehearsal_model


def rehearse_classifier(
    model: Model, earlier: Model, docs: list[Doc], task: CatsTask
) -> float:
    """Learn the earlier answers, and return the loss. New labels are left alone."""
    truth = activate(task, earlier.ops.to_numpy(earlier.predict(docs)))
    logits, backprop = model.begin_update(docs)
    known, d_logits = truth.shape[1], model.ops.xp.zeros_like(logits)
    loss, d_logits[:, :known] = loss_and_gradient(
        task, logits[:, :known], truth, np.ones_like(truth)
    )
    backprop(d_logits)
    return float(loss)
