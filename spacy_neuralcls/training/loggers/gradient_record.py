"""One component's gradients over a training run, and what is wrong with them."""

import math
from collections import defaultdict
from statistics import fmean
from typing import Any

from thinc.api import Model

from ...architectures.bridge.gradient_probes import (
    BackwardHook,
    layer_probes,
    token_probe,
)
from ...messages import Report

MAX_POINTS = 50
# A mean over fewer tokens says more about their texts than about their distance.
MIN_TOKENS = 10


class GradientRecord:
    """Records each layer's gradient norm in `saved`, as plain data for the meta.

    `warn` is called once for each kind of fault.
    """

    def __init__(
        self,
        model: Model,
        *,
        window: int,
        vanishing: float,
        exploding: float,
        warn: Report,
    ) -> None:
        self._vanishing, self._exploding, self._warn = vanishing, exploding, warn
        self._probes, self._tokens = layer_probes(model), token_probe(model)
        # A logger is called after the update, when the gradients are already gone.
        self._hook = BackwardHook(model, self._measure)
        self._step, self._window_steps = 0, window
        self._pending: dict[str, float] = {}
        self._window: dict[str, list[float]] = defaultdict(list)
        self._windows, self._stride = 0, 1
        self._kept: list[dict[str, Any]] = []
        self.saved: dict[str, Any] = {
            "layers": list(self._probes),
            "points": [],
            "by_distance": [],
            "warnings": {},
        }

    def _measure(self) -> None:
        """Read the gradients. While they accumulate, a step's last reading counts."""
        norms = ((name, probe()) for name, probe in self._probes.items())
        self._pending = {name: norm for name, norm in norms if norm is not None}
        # Checked at once, since the update that follows may end the training.
        for name, norm in self._pending.items():
            if not norm <= self._exploding:
                self._warn_once(
                    "exploding",
                    f"At step {self._step:,}, the gradient of {name} explodes: its "
                    f"norm is {norm:.1e}. Lower learn_rate, and keep grad_clip on.",
                )

    def end_step(self) -> None:
        for name, norm in self._pending.items():
            self._window[name].append(norm)
        self._pending = {}
        self._step += 1
        if not self._step % self._window_steps:
            self._end_window(check=True)

    def close(self) -> None:
        self._end_window(check=False)
        self._hook.close()
        if self._tokens:
            self._tokens.close()

    def _end_window(self, *, check: bool) -> None:
        """Record the mean norms of the steps since the last call."""
        step = self._step - 1
        means = {name: fmean(norms) for name, norms in self._window.items()}
        self._window.clear()
        if not means:
            return
        self._add_point(_point(step, [means.get(name) for name in self._probes]))
        if by_distance := self._norms_by_distance():
            self.saved["by_distance"][1:] = [_point(step, by_distance)]
        if check:
            self._check_layers(step, means)
            self._check_distances(step, by_distance)

    def _add_point(self, point: dict[str, Any]) -> None:
        # The first and the latest always stay. Those between thin out evenly.
        if len(self._kept) == MAX_POINTS:
            self._kept, self._stride = self._kept[::2], 2 * self._stride
        self.saved["points"] = [*self._kept, point]
        if not self._windows % self._stride:
            self._kept.append(point)
        self._windows += 1

    def _norms_by_distance(self) -> list[float]:
        if not self._tokens:
            return []
        sums, counts = self._tokens.take()
        return (sums[counts >= MIN_TOKENS] / counts[counts >= MIN_TOKENS]).tolist()

    def _check_layers(self, step: int, means: dict[str, float]) -> None:
        low, high = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
        if means[low] < self._vanishing * means[high] < math.inf:
            self._warn_once(
                "vanishing",
                f"By step {step:,}, the gradient of {low} vanishes: its norm is "
                f"{means[low]:.1e}, beside {means[high]:.1e} for {high}. Use fewer "
                "layers, or ReLU in place of a sigmoid.",
            )

    def _check_distances(self, step: int, norms: list[float]) -> None:
        high = max(norms, default=0.0)
        for distance, norm in enumerate(norms):
            if norm < self._vanishing * high < math.inf:
                self._warn_once(
                    "fading",
                    f"By step {step:,}, the gradient vanishes {distance} tokens from "
                    f"the end of a text: its norm is {norm:.1e}, beside {high:.1e} "
                    "at best. Use a gated cell, or pool over all the tokens.",
                )

    def _warn_once(self, kind: str, message: str) -> None:
        if kind not in self.saved["warnings"]:
            self.saved["warnings"][kind] = message
            self._warn(message)


def _point(step: int, norms: list[Any]) -> dict[str, Any]:
    # Logarithms are short, and spaCy's JSON writer rounds small numbers to 0.
    logs = [round(math.log10(n), 2) if n and n < math.inf else None for n in norms]
    return {"step": step, "log10_norms": logs}
