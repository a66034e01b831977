"""Charts of what the gradient logger recorded. Their values are logarithms."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...models.history import GRADIENTS_VERSION
from ...wording import shorten
from .plot import TICKS, Chart, Point, Series, axis, log_axis

MAX_LINES = 10
LAYER_AXIS = "Layer, from input to output"
DISTANCE_AXIS = "Tokens from the end of the text"

Record = Mapping[str, Any]


class GradientSection(NamedTuple):
    charts: list[Chart]
    warnings: list[str]


def gradient_section(history: Mapping[str, Any]) -> GradientSection:
    section = GradientSection([], [])
    saved = history.get("gradients", {})
    if saved.get("version") == GRADIENTS_VERSION:
        for name, record in saved["components"].items():
            section.warnings.extend(f"{name}: {x}" for x in record["warnings"].values())
            charts = _charts(shorten(name, 30), record, saved["window"])
            section.charts.extend(chart for chart in charts if chart)
    return section


def line(point: Record, start: int = 0) -> list[Point]:
    """Return a recorded point's norms by position, without any that are zero."""
    norms = enumerate(point["log10_norms"], start)
    return [(i, norm) for i, norm in norms if norm is not None]


def _norm_chart(
    title: str, note: str, x_title: str, lines: Mapping[str, Sequence[Point]]
) -> Chart | None:
    """Chart some lines on a log scale, unless there is nothing to draw."""
    lines = {name: points for name, points in lines.items() if points}
    if not lines:
        return None
    x, y = np.concatenate(list(lines.values())).T
    shades = np.linspace(1, 0, len(lines))[::-1].tolist()
    return Chart(
        title=title,
        note=note,
        # A shorter axis would have ticks between whole numbers.
        x=axis(x_title, x.min(), max(x.max(), x.min() + TICKS - 2)),
        y=log_axis("Gradient norm", y.min(), y.max()),
        series=list(map(Series, lines, lines.values(), shades)),
    )


def _charts(name: str, record: Record, window: int) -> list[Chart | None]:
    layers, points = record["layers"], record["points"]
    shown = np.unique(np.linspace(0, len(layers) - 1, MAX_LINES).round().astype(int))
    by_step = {
        f"{i + 1}. {shorten(layers[i], 40)}": [
            (point["step"], norm)
            for point in points
            if (norm := point["log10_norms"][i]) is not None
        ]
        for i in shown
    }
    note = f"Before clipping, as means over {window:,} steps."
    if len(shown) < len(layers):
        note += f" {len(shown)} of the {len(layers)} layers are shown."
    return [
        _norm_chart(f"Gradients of {name}, by step", note, "Training step", by_step),
        _norm_chart(
            f"Gradients of {name}, by layer",
            "A steep fall to the left is a vanishing gradient. Zeros are left out.",
            LAYER_AXIS,
            _first_and_last(points, start=1),
        ),
        _norm_chart(
            f"Gradients of {name}, by token",
            "What reaches a token's embedding. Where little does, little is learned.",
            DISTANCE_AXIS,
            _first_and_last(record["by_distance"], start=0),
        ),
    ]


def _first_and_last(points: list[Record], *, start: int) -> dict[str, list[Point]]:
    return {f"Step {p['step']:,}": line(p, start) for p in points[:1] + points[-1:]}
