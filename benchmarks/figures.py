"""The look of the docs' figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

FOLDER = Path("docs/figures")
BLUE, ORANGE = "#0850a0", "#d96b00"
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
}


@contextmanager
def figure(name: str, width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(STYLE):
        drawing = Figure(figsize=(width, height), layout="constrained")
        yield drawing
        FOLDER.mkdir(exist_ok=True)
        drawing.savefig(FOLDER / f"{name}.svg", metadata={"Date": None})
