"""Weighing each word of a text for or against a label."""

import difflib
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.classifier import Classifier
from ..architectures.excerpts import tree_keys
from ..architectures.perceptron import layer as perceptron
from ..components.textcat.attribution import attribute
from ..components.textcat.pipe import NeuralTextcat
from ..components.tokenizer import make_doc
from ..data.files.outputs import Target
from ..evaluation.explanation import Explanation
from ..evaluation.models import AnyModel, resolve_model
from ..messages import listed
from ..models.loading import Trained
from ..models.model_files import model_inputs
from ..runtime.decisions import CatsTask, choose
from ..runtime.forms import is_blank
from ..runtime.model import Model
from ..runtime.readout import log_odds


def explain(
    model: AnyModel,
    text: str,
    *,
    label: str | None = None,
    component: str | None = None,
    html_path: str | Path | None = None,
    force: bool = False,
) -> Explanation:
    """Weigh each word of a text, by how far the score falls when it is deleted.

    Args:
        model: A classifier's file, a pipeline or its folder or package, the output of
            `train`, or what `spacy_neuralcls.load` returns.
        text: The text to explain.
        label: The label to explain. By default it is the answer or, with none, the
            likeliest label.
        component: Which classifier, if the pipeline has several.
        html_path: Where to write the explanation as a page, too.
        force: Whether to replace `html_path` if it exists.

    Raises:
        ValueError: The text is blank, the label is unknown, or the model is not a
            classifier.
    """
    if is_blank(text):
        raise ValueError("The text is empty, so there is nothing to explain.")
    page = None
    if html_path is not None:
        page = Target(html_path, force=force, inputs=model_inputs(model))
    trained = resolve_model(model, component=component)
    task = trained.task
    if task in ("tagger", "parser"):
        raise ValueError(f"Only a classifier can be explained, and this is a {task}.")
    if label is not None and label not in trained.labels:
        raise ValueError(_unknown_label(label, trained.labels))
    doc, cats = _read(trained, text)
    answer = trained.labels
    if task != "regression":
        answer = choose(cats, trained.thresholds, exclusive=task == "textcat").labels
    if label is None:
        label = answer[0] if answer else max(cats, key=cats.__getitem__)
    weights = _weigh(trained, doc, label)
    if not np.isfinite(weights).all():
        raise ValueError("The model's scores are not finite. Train it again.")
    explanation = Explanation(
        tokens=tuple(token.text for token in doc),
        whitespace=tuple(token.whitespace_ for token in doc),
        weights=tuple(weights),
        label=label,
        confidence=None if task == "regression" else cats[label],
        answer={name: cats[name] for name in answer},
        task=task,
    )
    if page is not None:
        with page.publish() as draft:
            draft.write_text(explanation.to_html(), "utf-8")
    return explanation


def _read(trained: Trained | Model, text: str) -> tuple[Doc, dict[str, float]]:
    """The text's tokens, and its score for each label."""
    if isinstance(trained, Trained):
        doc = trained.nlp(text)
        return doc, trained.cats(doc)
    (scores,) = trained.scores([text]).tolist()
    doc = make_doc(Vocab(), text, trained.engine.spans(text))
    return doc, dict(zip(trained.labels, scores, strict=True))


def _weigh_file(model: Model, doc: Doc, column: int) -> list[float]:
    def odds(docs: list[Doc]) -> np.ndarray:
        if model.engine.normalizes:
            outputs = model.engine.run_texts([each.text for each in docs])
        else:
            outputs = model.engine.run_words([[t.text for t in each] for each in docs])
        return log_odds(model.task, model.logits(outputs), column)

    return attribute(doc, odds, [])


def _weigh(trained: Trained | Model, doc: Doc, label: str) -> list[float]:
    if isinstance(trained, Model):
        return _weigh_file(trained, doc, trained.contents.readout.labels.index(label))
    pipe, column = trained.pipe, trained.labels.index(label)
    if isinstance(pipe, NeuralTextcat):
        return pipe.explain(doc, label)
    if pipe.model.name == perceptron.NAME:
        return attribute(doc, partial(_perceptron_margin, trained, column), [])
    odds = partial(_stock_log_odds, trained, column)
    return attribute(doc, odds, tree_keys(pipe.model))


def _perceptron_margin(trained: Trained, column: int, docs: list[Doc]) -> np.ndarray:
    """A perceptron's scores are 0 or 1, which have no odds."""
    values = perceptron.activations(trained.pipe.model, docs)
    if trained.task == "multilabel":
        return values[:, column]
    return values[:, column] - np.delete(values, column, axis=1).max(axis=1)


def _stock_log_odds(trained: Trained, column: int, docs: list[Doc]) -> np.ndarray:
    """A label's log-odds under `textcat` or `textcat_multilabel`."""
    network = trained.pipe.model
    # Our networks have logits even for a text without words, whose scores are all 0.
    if network.name in CLASSIFIERS:
        logits = network.ops.to_numpy(Classifier(network).predict_logits(docs)[0])
        return log_odds(cast(CatsTask, trained.task), logits, column)
    scores = network.ops.to_numpy(trained.pipe.predict(docs))
    limits = np.finfo(np.float32)
    own = np.maximum(scores[:, column], limits.tiny)
    if trained.task == "multilabel":
        return np.log(own) - np.log(np.maximum(1 - own, limits.epsneg))
    # Unlike 1 - own, the others' sum keeps its digits when the model is sure.
    others = np.delete(scores, column, axis=1).sum(axis=1)
    return np.log(own) - np.log(np.maximum(others, limits.tiny))


def _unknown_label(label: str, labels: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(label, labels, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(labels)}."
    return f"The model has no label {label!r}. {hint}"
