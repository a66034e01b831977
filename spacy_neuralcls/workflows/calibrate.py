"""`calibrate`: a copy of a model with new thresholds, and no training."""

import json
from copy import copy, deepcopy
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path

import numpy as np

from ..components.copies import group_by_truth
from ..components.losses import deactivate
from ..components.textcat.calibration import fit_blend
from ..components.textcat.threshold_fitting import fit_thresholds
from ..data.dataset import Dataset
from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import Target
from ..data.options import NO_OPTIONS, ReadOptions
from ..data.split import by_source
from ..defaults import MODEL_FILE
from ..evaluation.assessment import evaluate_dataset, read_for_model
from ..evaluation.collect import collect_results
from ..evaluation.new_rows import keep_new_rows
from ..messages import InputError, Report, check_type, option, printable
from ..models.compiling import MissingPartError
from ..models.corpus import CALIBRATION_FILE
from ..models.engine import EngineModel
from ..models.history import META_KEY, UNMEASURED_KEY, shareable_history
from ..models.loading import AnyModel, load
from ..models.location import BEST_FOLDER
from ..models.model import Model
from ..models.pipeline import PipelineModel
from ..models.recalibration import has_topics, recalibrate
from ..models.saving import Packed, check_pipeline_output, shareable
from ..runtime.decisions import CatsTask, check_threshold
from ..runtime.drift import DRIFT_KEY, record_answers
from ..runtime.model_file import write_model
from ..training.advice import review_dev_size, shortfall
from ..training.output import Fitted, check_folder
from ..training.splits import MIN_DEV_ROWS


def calibrate(
    model: AnyModel,
    source: Inputs | None = None,
    output: str | Path | None = None,
    *,
    precision: float | None = None,
    threshold: float | None = None,
    assume_new: bool = False,
    options: ReadOptions = NO_OPTIONS,
    component: str | None = None,
    force: bool = False,
    report: Report = print,
) -> Model:
    """Make a copy of a classifier with new thresholds. Its weights stay as they are.

    Args:
        model: A model's file, a pipeline or its folder or package, the output folder
            of `train`, or what `spacy_neuralcls.load` returns. It is not changed.
        source: Labelled files or rows in memory, on which the copy is also scored.
            `threshold` can do without any.
        output: A file that ends in .ncls, or a folder, which is laid out as the model
            was. By default, nothing is saved.
        precision: Abstain so that this share of the answers is right, such as 0.95.
            Rows that the model trained on are left out.
        threshold: The probability that any label needs, in place of a `precision`.
        assume_new: Where the model's corpus is missing, trust that it trained on no
            row of `source`.
        options: How to read `source`. By default, as the training data was read.
        component: Which classifier, if the pipeline has several.
        force: Whether to replace `output` if it exists.
        report: Is called with each message.

    Returns:
        The copy, as `spacy_neuralcls.load` would give it.

    Raises:
        ValueError: The input is bad, or the rows show too little for the model to
            answer anything. Nothing is then written.
    """
    check_type("options", options, ReadOptions, "a ReadOptions")
    precision, threshold = _check_aim(precision, threshold, source)
    old = load(model, component=component)
    if old.task not in ("textcat", "multilabel"):
        cause = f"calibrate is for classifiers, but its task is {old.task}."
        raise InputError(old.location.name, cause)
    path = None if output is None else Path(output)
    new = _copy(old, path, is_held=not isinstance(model, str | PathLike))
    target = path and _check_output(old, new, path, source, force)
    # A precision also scales the scores of off-topic texts, so it is set first.
    new = recalibrate(new, dict.fromkeys(new.labels, threshold), precision)
    data = None if source is None else read_for_model(old, source, options, report)
    if data is not None and precision is not None:
        if not by_source(data)[0].docs:
            cause = "can be promised only on rows that people labelled."
            raise InputError(data.path, f"{option('precision')} {cause}")
        data = keep_new_rows(old, data, report, assume_new=assume_new)
    if data is not None and _meets_labels(new, data):
        del new.history[UNMEASURED_KEY]
        new = _fit_temperature(new, data)
    elif data is not None and precision and not old.precision and has_topics(new):
        # Its temperature was fitted without that scaling.
        new = _fit_temperature(new, data)
    if data is not None and precision is not None:
        new = _fit_precision(new, data, precision, report)
    elif old.precision is not None:
        report(f"The copy does not promise a precision of {old.precision:.1%}.")
    _record(new, data, report)
    if target:
        _save(old, new, target)
        report(printable(f"Wrote {path}."))
    return new


def _check_aim(
    precision: float | None, threshold: float | None, source: Inputs | None
) -> tuple[float | None, float]:
    """Return any precision, and the threshold to start from."""
    name = option("precision")
    if (precision is None) == (threshold is None):
        raise ValueError(f"Give either {name} or {option('threshold')}.")
    if threshold is not None:
        return None, check_threshold(threshold)
    if not isinstance(precision, Real) or not 0 < float(precision) < 1:
        cause = f"must be between 0 and 1, such as 0.95, but is {precision!r}."
        raise ValueError(f"{name} {cause}")
    if source is None:
        raise ValueError(f"{name} needs labelled rows that the model has not learned.")
    return float(precision), 0.0


def _copy(model: Model, output: Path | None, *, is_held: bool) -> Model:
    """Make a model that may be changed, of the kind that `output` will hold."""
    location = model.location
    is_file = output is not None and output.suffix == ".ncls"
    if isinstance(model, EngineModel):
        if output and location.pipeline and not is_file:
            return PipelineModel(location.pipeline)
        contents = model.contents
    elif is_file:
        assert isinstance(model, PipelineModel)
        try:
            contents = model.compile()
        except MissingPartError as error:
            cause = f"it cannot be a .ncls file, because {error}. Name a folder."
            raise InputError(location.name, cause) from None
    else:
        assert isinstance(model, PipelineModel)
        nlp = Packed.of(model.nlp).load() if is_held else model.nlp
        return PipelineModel(nlp, component=model.pipe.name)
    history = shareable_history({META_KEY: deepcopy(contents.history)})
    return EngineModel(replace(contents, history=history))


def _is_training_folder(old: Model, new: Model) -> bool:
    """Say whether `old` was named by the folder that `train` wrote."""
    if not (isinstance(new, PipelineModel) and new.history):
        return False
    is_folder = old.location.pipeline == old.location.name / BEST_FOLDER
    return is_folder and new.pipe is new.nlp.pipeline[-1][1]


def _check_output(
    old: Model, new: Model, path: Path, source: Inputs | None, force: bool
) -> Target:
    inputs = [*old.location.paths, *([] if source is None else input_files(source))]
    folder = old.location.pipeline
    if folder and path.resolve().is_relative_to(folder.resolve()):
        raise InputError(path, "this is the pipeline, or inside it. Choose another.")
    if path.suffix == ".ncls":
        return Target(path, force=force, inputs=inputs)
    if isinstance(new, EngineModel) or _is_training_folder(old, new):
        return check_folder(path, force=force, inputs=inputs)
    return check_pipeline_output(path, force, inputs)


def _outcomes(model: Model, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Give the scores and the truth, with a column for each of the model's labels."""
    results, count = collect_results(model, data), len(model.labels)
    return results.predicted[:, :count].astype(float), results.truth[:, :count]


def _meets_labels(model: Model, data: Dataset) -> bool:
    """Say whether a model from its labels' names has enough rows to be measured on."""
    is_enough = len(by_source(data)[0].docs) >= MIN_DEV_ROWS
    return is_enough and bool(model.history.get(UNMEASURED_KEY))


def _fit_temperature(model: Model, data: Dataset) -> Model:
    """Scale the model's logits so that its probabilities fit the rows."""
    scores, truth = _outcomes(model, data)
    if model.task == "textcat" and model.none_label is not None:
        scores, truth = (np.c_[x, 1 - x.sum(axis=1)] for x in (scores, truth))
    weights = np.ones(truth.shape) * ~np.isnan(truth)
    task: CatsTask = "textcat" if model.task == "textcat" else "multilabel"
    if task == "textcat":
        weights *= truth.sum(axis=1, keepdims=True)
    members = np.multiply.outer([1, 0, 0], deactivate(task, scores))
    sharpness = fit_blend(task, members, truth, weights, has_vectors=True)[0]
    thresholds = dict(model.thresholds)
    return recalibrate(model, thresholds, model.precision, sharpness=sharpness)


def _fit_precision(
    model: Model, data: Dataset, precision: float, report: Report
) -> Model:
    if model.history.get(UNMEASURED_KEY):
        cause = f"{option('precision')} needs {MIN_DEV_ROWS} or more new rows."
        raise InputError(data.path, cause)
    scores, truth = _outcomes(model, data)
    # Copies are right or wrong together, so they are one piece of evidence.
    groups = group_by_truth(data.texts, truth)
    found, promised = fit_thresholds(
        "textcat" if model.task == "textcat" else "multilabel",
        scores,
        truth,
        precision,
        has_none=model.none_label is not None,
        shares=1 / np.bincount(groups)[groups],
    )
    thresholds = dict(zip(model.labels, found, strict=True))
    if promised is not None and promised != precision:
        cause = shortfall(precision, promised, thresholds)
        if min(found) > 1:
            raise InputError(data.path, cause)
        report(f"Warning: {cause}")
    for line in review_dev_size(len(truth)):
        report(line)
    return recalibrate(model, thresholds, precision)


def _record(model: Model, data: Dataset | None, report: Report) -> None:
    """Report the new thresholds and scores, and note the answers to expect."""
    levels = sorted({each for each in model.thresholds.values() if each <= 1})
    if len(levels) == 1:
        report(f"The threshold is {levels[0]:.4g}.")
    else:
        report(f"The thresholds are from {levels[0]:.4g} to {levels[-1]:.4g}.")
    drift = model.history.get(DRIFT_KEY, {})
    for name in ("unanswered", "labels"):
        drift.pop(name, None)
    if data is not None:
        drift |= record_answers(model.labels, model.predict(data.texts))
        for line in evaluate_dataset(model, data).summary():
            report(line)


def _save(old: Model, new: Model, target: Target) -> None:
    if isinstance(new, EngineModel):
        with target.publish() as draft:
            path = draft / MODEL_FILE if target.is_folder else draft
            with path.open("wb") as file:
                write_model(file, new.contents)
        return
    assert isinstance(new, PipelineModel)
    if _is_training_folder(old, new):
        fitted = Fitted.beside(copy(new.nlp), old.location.name)
        if CALIBRATION_FILE in fitted.corpus:
            calibration = json.dumps(new.pipe.cfg["calibration"], indent=2)
            fitted.corpus[CALIBRATION_FILE] = calibration.encode("ascii")
        fitted.save(target)
        return
    with target.publish() as draft:
        shareable(new.nlp).to_disk(draft)
