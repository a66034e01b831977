"""A classifier's last layer, trained with true cross-entropy."""

from collections.abc import Callable
from typing import Any

from thinc.api import Model
from thinc.types import Floats2d

from ..nn.output import Output
from .bridge.shim import TorchShim, torch_shim


def build_output(*, label_smoothing: float) -> Model[Floats2d, Floats2d]:
    return Model(
        "spacy_neuralcls.Output",
        _forward,
        dims={"nO": None},
        shims=[TorchShim(Output)],
        attrs={
            "label_smoothing": label_smoothing,
            "multi_label": False,
            "logits": False,
        },
    )


def initialize_output(
    model: Model, *, input_width: int, labels: int, multi_label: bool
) -> None:
    model.attrs["multi_label"] = multi_label
    model.set_dim("nO", labels, force=True)
    torch_shim(model).build(input_width=input_width, output_width=labels)


def resize_output(model: Model, labels: int) -> None:
    """Make room for new labels, keeping the weights of the old ones."""
    model.set_dim("nO", labels, force=True)
    shim = torch_shim(model)
    if shim.is_built:
        old = shim.module
        shim.build(output_width=labels)
        shim.module.inherit(old)


def activate_output(model: Model, logits: Any) -> Floats2d:
    if model.attrs["logits"]:
        return logits
    multi_label = model.attrs["multi_label"]
    return model.ops.sigmoid(logits) if multi_label else model.ops.softmax(logits)


def _forward(
    model: Model, vectors: Floats2d, is_train: bool
) -> tuple[Floats2d, Callable]:
    logits, backprop_logits = torch_shim(model).run(model, vectors, is_train=is_train)
    if model.attrs["logits"]:
        return logits, backprop_logits
    multi_label = model.attrs["multi_label"]
    scores = activate_output(model, logits)

    def backprop(d_scores: Floats2d) -> Floats2d:
        # spaCy passes `scores - truth`, which is already the gradient of
        # cross-entropy at the logits. Smoothing moves the truth towards uniform.
        truth = scores - d_scores
        uniform = 0.5 if multi_label else 1 / scores.shape[1]
        shift = model.attrs["label_smoothing"] * (truth - uniform)
        if multi_label:
            # A label that the example leaves open arrives as an exact zero.
            shift *= d_scores != 0
        return backprop_logits(d_scores + shift)

    return scores, backprop
