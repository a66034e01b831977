"""A classifier's last layer, trained with true cross-entropy."""

from collections.abc import Callable
from typing import Any

from thinc.api import Model
from thinc.types import Floats2d

from ..nn.output import Output
from .bridge.shim import TorchShim, torch_shim
from .views import Attr, View


class OutputLayer(View):
    """The settings of a classifier's last layer."""

    label_smoothing = Attr(0.0)
    multi_label = Attr(False)
    # Whether the component applies the activation and the loss itself.
    logits = Attr(False)

    def activate(self, logits: Any) -> Floats2d:
        if self.logits:
            return logits
        ops = self.model.ops
        return ops.sigmoid(logits) if self.multi_label else ops.softmax(logits)


def build_output(*, label_smoothing: float) -> Model[Floats2d, Floats2d]:
    model: Model = Model(
        "spacy_neuralcls.Output", _forward, dims={"nO": None}, shims=[TorchShim(Output)]
    )
    OutputLayer(model).label_smoothing = label_smoothing
    return model


def initialize_output(
    model: Model, *, input_width: int, labels: int, multi_label: bool
) -> None:
    OutputLayer(model).multi_label = multi_label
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


def _forward(
    model: Model, vectors: Floats2d, is_train: bool
) -> tuple[Floats2d, Callable]:
    logits, backprop_logits = torch_shim(model).run(model, vectors, is_train=is_train)
    output = OutputLayer(model)
    if output.logits:
        return logits, backprop_logits
    scores = output.activate(logits)

    def backprop(d_scores: Floats2d) -> Floats2d:
        # spaCy passes `scores - truth`, which is already the gradient of
        # cross-entropy at the logits. Smoothing moves the truth towards uniform.
        truth = scores - d_scores
        uniform = 0.5 if output.multi_label else 1 / scores.shape[1]
        shift = output.label_smoothing * (truth - uniform)
        if output.multi_label:
            # A label that the example leaves open arrives as an exact zero.
            shift *= d_scores != 0
        return backprop_logits(d_scores + shift)

    return scores, backprop
