"""Giving a model other thresholds, whether it is a file's contents or a pipeline."""

from dataclasses import replace
from typing import Any

from spacy.pipeline import MultiLabel_TextCategorizer

from ..components.textcat.calibration import UNCALIBRATED
from ..components.textcat.pipe import NeuralTextcat
from ..messages import InputError, option
from .engine import EngineModel
from .model import Model
from .pipeline import PipelineModel


def has_topics(model: Model) -> bool:
    """Say whether a precision makes a classifier doubt texts that are off topic."""
    if isinstance(model, EngineModel):
        return model.contents.readout.topics is not None
    assert isinstance(model, PipelineModel)
    return isinstance(model.pipe, NeuralTextcat) and bool(model.pipe.classifier.topics)


def recalibrate(
    model: Model,
    thresholds: dict[str, float],
    precision: float | None,
    *,
    sharpness: float = 1.0,
) -> Model:
    """Return the model with these thresholds. A pipeline is changed in place.

    Args:
        model: A classifier.
        thresholds: One for each label.
        precision: What they were fitted for, if anything.
        sharpness: What to multiply the logits by.
    """
    # The thresholds in a report on the model must keep their meaning.
    keeps_topics = model.precision is not None and has_topics(model)
    if isinstance(model, EngineModel):
        old = model.contents.readout
        if keeps_topics and old.topics:
            old = replace(old, topics=replace(old.topics, always_apply=True))
        readout = replace(
            old,
            thresholds=[thresholds.get(label, 0.5) for label in old.labels],
            precision=precision,
            blend=[sharpness * weight for weight in old.blend],
        )
        contents = replace(model.contents, readout=readout, source=None)
        if keeps_topics:
            contents = replace(contents, early_exit=None)
        return EngineModel(contents, model.location)
    assert isinstance(model, PipelineModel)
    pipe, config = model.pipe, model.nlp.get_pipe_config(model.pipe.name)
    if isinstance(pipe, NeuralTextcat):
        if keeps_topics and (topics := pipe.classifier.topics):
            pipe.classifier.topics = topics | {"always_apply": True}
            pipe.exits.forget()
        settings: Any = {"precision": precision, "threshold": None, "thresholds": {}}
        pipe.settings = replace(pipe.settings, **settings)
        config.update(settings)
        fitted = {"blend": UNCALIBRATED} | (pipe.cfg["calibration"] or {})
        fitted.pop("promised", None)
        blend = [sharpness * weight for weight in fitted["blend"]]
        fitted |= {"blend": blend, "precision": precision, "thresholds": {}}
        pipe.cfg["calibration"], pipe.thresholds = fitted, {}
        if precision is None:
            # An assignment keeps its last digit when it is saved.
            pipe.thresholds = thresholds
        else:
            fitted["thresholds"] = thresholds
    elif isinstance(pipe, MultiLabel_TextCategorizer) and precision is None:
        pipe.cfg["threshold"] = config["threshold"] = max(thresholds.values())
    else:
        raise InputError(
            model.location.name,
            f"spaCy's own {config['factory']} has no place for such thresholds. If its "
            f"model is one of this package's, give an {option('output')} that ends in "
            ".ncls.",
        )
    return model
