"""Where the perceptron meets thinc's optimizer and files."""

import math
import warnings

import numpy as np
import srsly
from thinc.api import Optimizer, Shim

from ...nn.perceptron import Perceptron
from ...nn.ragged import Indices

NAME = "spacy_neuralcls.Perceptron.v1"
FORMAT_VERSION = 1


class PerceptronShim(Shim):
    """Holds the weights, and the texts that the next update will learn from.

    `cfg` is saved with the weights, so loading does not depend on today's defaults.
    """

    def __init__(self, **settings: object) -> None:
        super().__init__(None, settings)
        self.pending: list[tuple[Indices, np.ndarray]] = []
        self._optimizer_checked = False

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def perceptron(self) -> Perceptron:
        if self._model is None:
            raise ValueError(
                f"{NAME} has no weights yet. "
                "Call nlp.initialize(), or load a trained pipeline."
            )
        return self._model

    def build(self, *, labels: int, multi_label: bool) -> None:
        buckets, self.pending = self.cfg["buckets"], []
        self._model = Perceptron(
            buckets=buckets, labels=labels, multi_label=multi_label
        )

    def finish_update(self, optimizer: Optimizer) -> None:
        """Apply the rule to one text after another. The optimizer gives only `η`."""
        pending, self.pending = self.pending, []
        rate = optimizer.learn_rate
        if not 0 <= rate < math.inf:
            raise ValueError(
                f"{NAME}: learn_rate must be finite and at least 0, but is {rate}."
            )
        # `nlp.rehearse` passes a stand-in, which has only the rate.
        if not self._optimizer_checked and isinstance(optimizer, Optimizer):
            self._optimizer_checked = True
            self._warn_of_unused(optimizer)
        for x, truth in pending:
            self.perceptron.learn(x, truth, rate)

    def _warn_of_unused(self, optimizer: Optimizer) -> None:
        # Not refused, since the pipeline's other components may need them.
        settings = {
            "Adam": optimizer.b2,
            "L2": optimizer.L2,
            "grad_clip": optimizer.grad_clip,
            "use_averages": optimizer.averages is not None and not self.cfg["averaged"],
        }
        if unused := [name for name, is_on in settings.items() if is_on]:
            warnings.warn(
                f"{NAME} learns by its own rule, and takes only learn_rate from the "
                f"optimizer. These do not apply to it: {', '.join(unused)}.",
                stacklevel=2,
            )

    def to_device(self, device_type: str, device_id: int) -> None:
        """Stay on the CPU, since the rule takes one text at a time."""

    def to_bytes(self) -> bytes:
        state = None
        if self.is_built:
            model = self.perceptron
            # Only mistakes write to the table, so most of it is zeros.
            slots = np.flatnonzero(np.logical_or(model.weights, model.delays))
            state = {
                "labels": model.labels,
                "multi_label": model.multi_label,
                "seen": model.seen,
                "slots": slots.astype(np.uint32),
                "weights": model.weights[slots],
                "delays": model.delays[slots],
            }
        saved = {"version": FORMAT_VERSION, "settings": self.cfg, "state": state}
        return srsly.msgpack_dumps(saved)

    def from_bytes(self, data: bytes) -> "PerceptronShim":
        saved = srsly.msgpack_loads(data)
        if saved["version"] != FORMAT_VERSION:
            raise ValueError(
                f"expected format {FORMAT_VERSION}, found {saved['version']}"
            )
        self.cfg = {name: saved["settings"][name] for name in self.cfg}
        self._model = None
        if (state := saved["state"]) is not None:
            self.build(labels=state["labels"], multi_label=state["multi_label"])
            self.perceptron.seen = state["seen"]
            self.perceptron.weights[state["slots"]] = state["weights"]
            self.perceptron.delays[state["slots"]] = state["delays"]
        return self
