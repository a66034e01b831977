"""The README's table and chart, from the same runs as the manual's tables."""

from pathlib import Path
from statistics import mean
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from . import encoders, speed
from .accuracy import DEFAULT, PEERS, Maker, few_rows, whole_sets
from .contenders import Configured, Contender, Ours, Peer
from .encoders import DATA
from .report import README, percent, write_table

CHART = Path("docs/figures/choosing.svg")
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
# More of our networks would crowd the chart.
CHARTED_ARCHS = ("cnn", "mlp", "treelstm")


def write_figures() -> None:
    makers: dict[str, Maker] = {DEFAULT: Ours, **PEERS}
    rows = []
    for title, make in makers.items():
        ratios = [speed.ratio(make(data)) for data in speed.SETS]
        ends = dict.fromkeys(f"{end(ratios):.2f}" for end in (min, max))
        scores = (percent(mean(each(make))) for each in (whole_sets, few_rows))
        rows.append([title, *scores, " to ".join(ends)])
    header = [
        "",
        "Mean of five sets",
        "With a few hundred rows",
        "Rate over fastText's",
    ]
    write_table("headline", header, rows, README)


def draw_chart() -> None:
    ours = {arch: Ours(DATA, f"--arch {arch}") for arch in CHARTED_ARCHS}
    others: dict[str, Contender] = {
        name: Peer(DATA, name) for name in (*PEERS, *encoders.TRANSFORMERS)
    }
    others[encoders.STOCK] = Configured(DATA, encoders.CONFIGS[encoders.STOCK])
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, 3.8), layout="constrained")
        axes = figure.subplots()

        def mark(title: str, model: Contender, color: str, **dot: Any) -> None:
            point = speed.rate(model), 100 * model.accuracy()
            axes.scatter(*point, color=color, **dot)
            axes.annotate(
                title, point, (0, 8), textcoords="offset points", ha="center", c=color
            )

        mark(DEFAULT.strip("`"), Ours(DATA), BLUE, marker="*", s=220)
        for arch, model in ours.items():
            mark(f"--arch {arch}", model, BLUE, s=22)
        for title, other in others.items():
            mark(title, other, ORANGE, marker="s", s=28)
        axes.set(xscale="log", xlabel="Texts a second, on one CPU thread")
        axes.set(ylabel=f"Test accuracy on {DATA}, %")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(x=0.1, y=0.12)
        figure.savefig(CHART, metadata={"Date": None})


def main() -> None:
    write_figures()
    draw_chart()
