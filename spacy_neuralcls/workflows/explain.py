"""Weighing each word of a text for or against a label."""

import difflib
from pathlib import Path

import numpy as np

from ..data.files.outputs import Target
from ..data.places import IN_MEMORY
from ..evaluation.explanation import Explanation
from ..messages import check_type, listed
from ..models.loading import AnyModel, load
from ..runtime.feature_columns import RowText
from ..runtime.forms import is_blank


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

    Returns:
        An `Explanation`, with the `label`, its `confidence`, the `tokens` and their
        `weights`. It also has `strongest(count)`, `to_text()` and `to_html()`.

    Raises:
        ValueError: The text is blank, the label is unknown, or the model is not a
            classifier.
    """
    check_type("text", text, str, "a string")
    if is_blank(text):
        raise ValueError("The text is empty, so there is nothing to explain.")
    model, page = load(model, component=component), None
    if html_path is not None:
        page = Target(html_path, force=force, inputs=model.location.paths)
    task = model.task
    if task in ("tagger", "parser"):
        raise ValueError(f"Only a classifier can be explained, and this is a {task}.")
    if label is not None and label not in model.labels:
        raise ValueError(_unknown_label(label, model.labels))
    # The words are weighed with any feature columns unknown.
    scores = model.scores([RowText.of(text, {}, IN_MEMORY, None)])
    cats = dict(zip(model.labels, scores[0].tolist(), strict=True))
    answer = model.labels if task == "regression" else model.decide(scores)[0].labels
    if label is None:
        label = answer[0] if answer else max(cats, key=cats.__getitem__)
    tokens, whitespace, weights = zip(*model.weigh(text, label), strict=True)
    if not np.isfinite(weights).all():
        raise ValueError("The model's scores are not finite. Train it again.")
    explanation = Explanation(
        tokens=tokens,
        whitespace=whitespace,
        weights=weights,
        label=label,
        confidence=None if task == "regression" else cats[label],
        answer={name: cats[name] for name in answer},
        task=task,
    )
    if page is not None:
        page.write_text(explanation.to_html())
    return explanation


def _unknown_label(label: str, labels: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(label, labels, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listed(labels)}."
    return f"The model has no label {label!r}. {hint}"
