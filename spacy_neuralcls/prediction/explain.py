import difflib
from pathlib import Path
from typing import cast

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.classifier import predict_logits
from ..architectures.excerpts import tree_keys
from ..architectures.perceptron import layer as perceptron
from ..components.textcat.attribution import attribute
from ..components.textcat.pipe import NeuralTextcat
from ..components.tokenizer import make_doc
from ..data.files.outputs import atomic_output, check_output
from ..messages import listed
from ..pipelines.loading import Trained, load_model
from ..pipelines.model_files import model_inputs
from ..runtime.decisions import CatsTask, choose
from ..runtime.forms import is_blank
from ..runtime.model import Model
from ..runtime.readout import log_odds
from .explanation import Explanation

__all__ = ["Explanation", "explain"]


def explain(
    model: str | Path | Language,
    text: str,
    *,
    label: str | None = None,
    component: str | None = None,
    html_path: str | Path | None = None,
    force: bool = False,
) -> Explanation:
    """Weigh each word of `text` for or against `label`, by default the model's answer.

    With `html_path`, it also writes a page there. Bad input raises `ValueError`.
    """
    if is_blank(text):
        raise ValueError("The text is empty, so there is nothing to explain.")
    if html_path is not None:
        check_output(Path(html_path), force=force, inputs=model_inputs(model))
    trained = load_model(model, component=component)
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
    if html_path is not None:
        with atomic_output(Path(html_path)) as draft:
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
    column = trained.labels.index(label)
    if isinstance(trained, Model):
        return _weigh_file(trained, doc, column)
    pipe = trained.pipe
    if isinstance(pipe, NeuralTextcat):
        return pipe.explain(doc, label)

    def margin(docs: list[Doc]) -> np.ndarray:
        values = perceptron.activations(pipe.model, docs)
        if trained.task == "multilabel":
            return values[:, column]
        return values[:, column] - np.delete(values, column, axis=1).max(axis=1)

    # Its scores are 0 or 1, which have no odds.
    if pipe.model.name == perceptron.NAME:
        return attribute(doc, margin, [])

    def odds(docs: list[Doc]) -> np.ndarray:
        # Its logits tell of a text without words too, where its scores are all 0.
        if pipe.model.name in CLASSIFIERS:
            logits = pipe.model.ops.to_numpy(predict_logits(pipe.model, docs)[0])
            return log_odds(cast(CatsTask, trained.task), logits, column)
        scores = pipe.model.ops.to_numpy(pipe.predict(docs))
        limits = np.finfo(np.float32)
        own = np.maximum(scores[:, column], limits.tiny)
        if trained.task == "multilabel":
            return np.log(own) - np.log(np.maximum(1 - own, limits.epsneg))
        # Unlike 1 - own, the others' sum keeps its digits when the model is sure.
        others = np.delete(scores, column, axis=1).sum(axis=1)
        return np.log(own) - np.log(np.maximum(others, limits.tiny))

    return attribute(doc, odds, tree_keys(pipe.model))


def _unknown_label(label: str, labels: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(label, labels, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(labels)}."
    return f"The model has no label {label!r}. {hint}"
