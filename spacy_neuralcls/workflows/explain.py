import difflib
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..architectures import perceptron
from ..components.attribution import attribute
from ..components.excerpts import tree_keys
from ..components.neural_textcat import NeuralTextcat
from ..data.files import atomic_output, check_output, listed
from .explanation import Explanation
from .models import Trained, load_trained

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
    if not text.strip():
        raise ValueError("The text is empty, so there is nothing to explain.")
    if html_path is not None:
        check_output(Path(html_path), force=force)
    trained = load_trained(model, component=component)
    task = trained.task
    if task in ("tagger", "parser"):
        raise ValueError(f"Only a classifier can be explained, and this is a {task}.")
    if label is not None and label not in trained.labels:
        raise ValueError(_unknown_label(label, trained.labels))
    doc = trained.nlp(text)
    cats = trained.cats(doc)
    answer = trained.labels if task == "regression" else trained.decide(doc).labels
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


def _weigh(trained: Trained, doc: Doc, label: str) -> list[float]:
    pipe = trained.pipe
    if isinstance(pipe, NeuralTextcat):
        return pipe.explain(doc, label)
    column = trained.labels.index(label)

    def margin(docs: list[Doc]) -> np.ndarray:
        values = perceptron.activations(pipe.model, docs)
        if trained.task == "multilabel":
            return values[:, column]
        return values[:, column] - np.delete(values, column, axis=1).max(axis=1)

    # Its scores are 0 or 1, which have no odds.
    if pipe.model.name == perceptron.NAME:
        return attribute(doc, margin, [])

    def log_odds(docs: list[Doc]) -> np.ndarray:
        scores = pipe.model.ops.to_numpy(pipe.predict(docs))
        limits = np.finfo(np.float32)
        own = np.maximum(scores[:, column], limits.tiny)
        if trained.task == "multilabel":
            return np.log(own) - np.log(np.maximum(1 - own, limits.epsneg))
        # Unlike 1 - own, the others' sum keeps its digits when the model is sure.
        others = np.delete(scores, column, axis=1).sum(axis=1)
        return np.log(own) - np.log(np.maximum(others, limits.tiny))

    return attribute(doc, log_odds, tree_keys(pipe.model))


def _unknown_label(label: str, labels: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(label, labels, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(labels)}."
    return f"The model has no label {label!r}. {hint}"
