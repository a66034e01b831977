"""The one place where thinc's arrays, optimizer and files meet torch modules."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
import srsly
import torch
from thinc.api import Model, Optimizer, Shim
from thinc.types import Floats2d
from thinc.util import torch2xp, xp2torch

from ...nn.dropout import Dropout
from ...runtime.quantize import Quantized
from .devices import check_device, current_device, guard_threads
from .loading import unreadable
from .updates import DIVERGED, RowAverage, defer_update, update_dense, update_rows

FORMAT_VERSION = 1
# The same, except that a large matrix is a `Quantized` pair.
QUANTIZED_VERSION = 2
MIN_QUANTIZED = 4096


class TorchShim(Shim):
    """Holds a torch module that is built once its shapes are known.

    `cfg` has the module's keyword arguments. It is saved with the weights, so
    loading needs no data and does not depend on today's defaults.
    """

    def __init__(self, module_class: type[torch.nn.Module], **settings: Any) -> None:
        super().__init__(None, settings)
        self.module_class = module_class
        # Counts the changes of weights, so that the engine is compiled again.
        self.revision = 0
        self.mixed_precision = False
        self.saves_quantized = False
        # Why the pending gradients must not be applied, if there is a reason.
        self.refusal: str | None = None
        check_device()

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def module(self) -> Any:
        if self._model is None:
            raise ValueError(
                f"The {self.module_class.__name__} layer has no weights yet. "
                "Call nlp.initialize(), or load a trained pipeline."
            )
        guard_threads()
        return self._model

    def build(self, **shapes: Any) -> None:
        """Create the module, with fresh weights."""
        self.cfg.update(shapes)
        self._use(self.module_class(**self.cfg))

    def _use(self, module: torch.nn.Module) -> None:
        self.saves_quantized = False
        self._model = module.to(current_device()).eval()
        # Listing these at every step would take a twentieth of a small network's time.
        self._named = [*module.named_parameters()]
        self._layers = [*module.modules()]
        self._renew_id()

    def run(
        self, model: Model, x: Floats2d, *indices: Any, is_train: bool
    ) -> tuple[Floats2d, Callable[[Floats2d], Floats2d]]:
        """Call the module on `x` for the thinc layer `model`.

        `indices` pass through as they are. Returns the output and a callback
        that maps its gradient to that of `x`.
        """
        state = itertools.chain(self.module.parameters(), self.module.buffers())
        device = next(state, torch.empty(0)).device
        inputs = xp2torch(x, device=device).detach().requires_grad_(is_train)
        if not is_train:
            return self.infer(model, self.module, inputs, *indices), no_gradient
        with self._training(model.attrs.get("dropout_rate", 0.0)), self._cast(model):
            outputs = self.module(inputs, *indices)
        outputs = outputs.to(inputs.dtype)
        # On a GPU this check would force a sync, so it waits for evaluation.
        if device.type == "cpu":
            _check_finite(model, outputs.detach())

        def backprop(d_outputs: Floats2d) -> Floats2d:
            # Given a gradient, `backward` would spend a second on importing sympy.
            (outputs * xp2torch(d_outputs, device=device)).sum().backward()
            # A module detaches an input that is frozen.
            d_inputs = torch.zeros_like(inputs) if inputs.grad is None else inputs.grad
            return cast(Floats2d, torch2xp(d_inputs, ops=model.ops))

        return cast(Floats2d, torch2xp(outputs.contiguous(), ops=model.ops)), backprop

    def infer(self, model: Model, method: Callable, *inputs: Any) -> Floats2d:
        """Call one of the module's methods on tensors, for a prediction."""
        with torch.no_grad(), self._cast(model):
            outputs = method(*inputs).float()
        # Otherwise a diverged model could be saved as the best.
        _check_finite(model, outputs)
        return cast(Floats2d, torch2xp(outputs.contiguous(), ops=model.ops))

    def _cast(self, model: Model) -> contextlib.AbstractContextManager:
        if not self.mixed_precision:
            return contextlib.nullcontext()
        # bfloat16 has the range of float32, so gradients need no scaling.
        kind = "cpu" if model.ops.device_type == "cpu" else "cuda"
        return torch.autocast(kind, torch.bfloat16)

    @contextlib.contextmanager
    def _training(self, dropout_rate: float) -> Iterator[None]:
        # Evaluation is the resting mode, so predicting threads change no state.
        if not 0 <= dropout_rate < 1:
            raise ValueError(f"dropout must be in [0, 1), but is {dropout_rate}.")
        for layer in self._layers:
            if isinstance(layer, Dropout):
                layer.rate = dropout_rate
        self.module.train()
        try:
            yield
        finally:
            self.module.eval()

    def gradients(self) -> list[torch.Tensor]:
        """List the pending gradients, to be read or scaled in place."""
        found = []
        for _, param in self._parameters():
            if param.grad is not None and param.grad.is_sparse:
                param.grad = param.grad.coalesce()
                found.append(param.grad.values())
            elif param.grad is not None:
                found.append(param.grad)
        return found

    def finish_update(self, optimizer: Optimizer) -> None:
        self.revision += 1
        self.saves_quantized = False
        scales = getattr(self._model, "learn_rate_scales", {})
        for key, param in self._parameters():
            if param.grad is None:
                continue
            if isinstance(optimizer, Optimizer):
                update = update_rows if param.grad.is_sparse else update_dense
                update(optimizer, key, param.data, param.grad, scales.get(key[1], 1.0))
            else:
                defer_update(optimizer, key, param.data, param.grad)
            param.grad = None

    @contextlib.contextmanager
    def use_params(self, params: dict) -> Iterator[None]:
        swapped = [(p, params[key]) for key, p in self._parameters() if key in params]
        backups = [param.data.clone() for param, _ in swapped]
        try:
            # Copying in place keeps an LSTM's weights in cuDNN's single block.
            for param, value in swapped:
                if isinstance(value, RowAverage):
                    value.apply(param.data)
                else:
                    param.data.copy_(xp2torch(value, device=param.device))
            self.revision += 1
            yield
        finally:
            self.revision += 1
            for (param, _), backup in zip(swapped, backups, strict=True):
                param.data.copy_(backup)

    def _parameters(self) -> list[tuple[tuple[int, str], torch.nn.Parameter]]:
        named = self._named if self.is_built else []
        return [((self.id, name), param) for name, param in named]

    def _renew_id(self) -> None:
        # The optimizer files its state by id, and new weights must not inherit any.
        self.id = Shim(None).id

    def copy(self) -> "TorchShim":
        copied = super().copy()
        copied._renew_id()
        return copied

    def to_device(self, device_type: str, device_id: int) -> None:
        self.revision += 1
        if self.is_built:
            self._model.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        weights = None
        if self.is_built:
            state = self._model.state_dict()
            weights = {name: self._pack(value) for name, value in state.items()}
        version = QUANTIZED_VERSION if self.saves_quantized else FORMAT_VERSION
        return srsly.msgpack_dumps(
            {
                "version": version,
                "module": self.module_class.__name__,
                "settings": self.cfg,
                "weights": weights,
            }
        )

    def from_bytes(self, data: bytes) -> "TorchShim":
        name = self.module_class.__name__
        try:
            saved = srsly.msgpack_loads(data)
            known = saved["version"] in (FORMAT_VERSION, QUANTIZED_VERSION)
            if saved["module"] != name or not known:
                raise ValueError(
                    f"expected {name} in format {FORMAT_VERSION}, "
                    f"found {saved['module']} in format {saved['version']}"
                )
            self.cfg, self._model = saved["settings"], None
            if saved["weights"] is None:
                return self
            module = self.module_class(**self.cfg)
            module.load_state_dict({k: _unpack(v) for k, v in saved["weights"].items()})
        except (ValueError, KeyError, TypeError, RuntimeError) as error:
            raise unreadable(name, error) from error
        # A GPU that is out of memory says nothing of the file.
        self._use(module)
        self.saves_quantized = saved["version"] == QUANTIZED_VERSION
        return self

    def _pack(self, weights: torch.Tensor) -> np.ndarray | list[np.ndarray]:
        array = weights.cpu().numpy()
        if self.saves_quantized and array.ndim > 1 and array.size >= MIN_QUANTIZED:
            return [*Quantized.of(array)]
        return array


def _unpack(saved: np.ndarray | list[np.ndarray]) -> torch.Tensor:
    is_exact = isinstance(saved, np.ndarray | np.generic)
    return torch.tensor(saved if is_exact else Quantized(*saved).restore())


def torch_shim(model: Model) -> TorchShim:
    """Get the shim that holds a layer's torch module."""
    return next(shim for shim in model.shims if isinstance(shim, TorchShim))


def _check_finite(model: Model, outputs: torch.Tensor) -> None:
    if not math.isfinite(outputs.sum()):
        raise ValueError(DIVERGED.format(what=f"output of {model.name}"))


def no_gradient(d_outputs: Floats2d) -> Floats2d:
    raise ValueError("A prediction has no gradient. Call the model with is_train.")
