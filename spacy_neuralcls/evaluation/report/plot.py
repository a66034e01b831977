"""What a chart is made of, in the data's own units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

TICKS = 5
ORANGE, BLUE = (240, 130, 30), (8, 80, 160)

Point = tuple[float, float]


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def place(self, value: float, start: float, end: float) -> float:
        """Find where `value` falls on an axis drawn from `start` to `end`."""
        share = (value - self.low) / (self.high - self.low)
        return round(start + share * (end - start), 1)


class Dot(NamedTuple):
    x: float
    y: float
    tip: str = ""
    radius: float = 3.0
    # Written beside the dot.
    name: str = ""


class Series(NamedTuple):
    """One of several lines. `shade` runs from 0, which is orange, to 1, blue."""

    name: str
    points: Sequence[Point]
    shade: float

    @property
    def colour(self) -> str:
        channels = zip(ORANGE, BLUE, strict=True)
        mixed = bytes(round(a + self.shade * (b - a)) for a, b in channels)
        return f"#{mixed.hex()}"


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str
    note: str
    x: Axis
    y: Axis
    line: Sequence[Point] = ()
    series: Sequence[Series] = ()
    dots: Sequence[Dot] = ()
    # Drawn as a ring, with its tip as the legend.
    mark: Dot | None = None
    # The line on which x equals y, for axes with the same range.
    diagonal: bool = False
    # Dots that overlap are drawn faint, so that their density shows.
    crowded: bool = False


def axis(title: str, low: float, high: float, *, shares: bool = False) -> Axis:
    """Make an axis that covers `low` to `high`, and ends on round numbers."""
    if high - low <= 1e-6 * abs(high):
        margin = abs(high) / 10 or 1.0
        low, high = low - margin, high + margin
    if shares:
        low, high = max(low, 0.0), min(high, 1.0)
    rough = (high - low) / TICKS
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough * 0.999)
    # The slack keeps a rounding error from adding a tick.
    first, last = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6)
    values = [n * step for n in range(first, last + 1)]
    ticks = [(value, _tick_text(value, step, shares)) for value in values]
    return Axis(title, values[0], values[-1], ticks)


def log_axis(title: str, low: float, high: float) -> Axis:
    """Make an axis for base-10 logarithms, with ticks on whole powers."""
    first = math.floor(low)
    last = max(math.ceil(high), first + 1)
    step = math.ceil((last - first) / (TICKS + 1))
    powers = range(first // step * step, last + step, step)
    ticks = [(float(n), f"{10**n:g}" if abs(n) < 3 else f"1e{n}") for n in powers]
    return Axis(title, powers[0], powers[-1], ticks)


def _tick_text(value: float, step: float, shares: bool) -> str:
    if shares:
        return f"{value * 100:g}%"
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value and step >= size / 10 and abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
