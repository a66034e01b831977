"""Colours for the classes of a tree's nodes. All are light enough for dark text."""

import math
from collections.abc import Collection

SENTIMENTS = {
    "very negative": -2.0,
    "negative": -1.0,
    "neg": -1.0,
    "neutral": 0.0,
    "positive": 1.0,
    "pos": 1.0,
    "very positive": 2.0,
}
# Red against blue, which the colour-blind can tell apart.
LOW, MIDDLE, HIGH = (240, 128, 108), (232, 232, 232), (110, 170, 230)


def grade(name: str) -> float | None:
    """Place a number or a sentiment on a scale."""
    try:
        return float(name) if math.isfinite(float(name)) else None
    except ValueError:
        return SENTIMENTS.get(name.lower().replace("_", " "))


def choose_colours(classes: Collection[str]) -> dict[str, str]:
    """Colour grades from red to blue, and give any other classes a hue each."""
    grades = {name: value for name in classes if (value := grade(name)) is not None}
    if len(grades) < len(set(classes)):
        names = sorted(set(classes))
        return {
            name: f"hsl({360 * i // len(names)},65%,78%)"
            for i, name in enumerate(names)
        }
    low, high = min(grades.values(), default=0), max(grades.values(), default=0)
    if any(name[0].isalpha() for name in grades):
        high = max(high, -low)
        low = -high
    return {
        name: _shade(2 * (x - low) / (high - low) - 1 if low < high else 0)
        for name, x in grades.items()
    }


def _shade(position: float) -> str:
    """Mix the colour for a position from -1 to 1."""
    pairs = zip(MIDDLE, HIGH if position > 0 else LOW, strict=True)
    return "#" + "".join(f"{round(a + abs(position) * (b - a)):02x}" for a, b in pairs)
