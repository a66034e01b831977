"""The tables and the plot of the speed benchmark."""

from pathlib import Path

from adjustText import adjust_text

from .contenders import BLANK, CONTENDERS, DATA
from .figures import BLUE, ORANGE, figure
from .report import write_table
from .runs import Scores

PAGE = Path("docs/speed.md")


def write_report(found: Scores) -> None:
    rows = [
        [
            title,
            f"{found['one'][title]:,.0f}",
            f"{found['one'][title] / found['one'][BLANK]:.2g}",
            *(f"{found[key][title]:,.0f}" for key in ("again", "two")),
            *(f"{found[key][title]:,.1f}" for key in ("long_one", "long_two")),
            f"{1000 * found['latency'][title]:.2f}",
        ]
        for title in CONTENDERS
    ]
    header = ["", "Sentences", "Share of blank", "Seen before", "Two threads"]
    header += ["500 words", "Two threads", "Latency, ms"]
    write_table("rates", header, rows, PAGE)
    header = ["", "Accuracy", "CPU seconds to best", "Peak memory, MB", "Size, MB"]
    write_table("costs", header, (_costs(found, x) for x in found["accuracy"]), PAGE)
    _plot(found)


def write_gpu_table(found: Scores) -> None:
    rows = (
        [title, *(f"{found[key][title]:,.0f}" for key in ("one", "long_one"))]
        for title in CONTENDERS
    )
    write_table("gpu", ["On a GPU", "Sentences", "500 words"], rows, PAGE)


def _costs(found: Scores, title: str) -> list[str]:
    contender = CONTENDERS[title]
    best = contender.folder / "model-best"
    files = filter(Path.is_file, (best if best.exists() else best.parent).rglob("*"))
    seconds = contender.train().get("seconds_to_best")
    return [
        title,
        f"{100 * found['accuracy'][title]:.1f}",
        "not measured" if seconds is None else f"{seconds:,.0f}",
        f"{found['memory'][title] / 1e6:,.0f}",
        f"{sum(file.stat().st_size for file in files) / 1e6:,.0f}",
    ]


def _plot(found: Scores) -> None:
    with figure("choosing", 8, 5.5) as drawing:
        axes, labels = drawing.subplots(), []
        for ours, name in ((True, "spacy_neuralcls"), (False, "Peers")):
            titles = [x for x in found["accuracy"] if CONTENDERS[x].ours == ours]
            rates = [found["one"][title] for title in titles]
            scores = [100 * found["accuracy"][title] for title in titles]
            colour, marker = (BLUE, "o") if ours else (ORANGE, "s")
            axes.scatter(rates, scores, c=colour, marker=marker, label=name)
            for title, x, y in zip(titles, rates, scores, strict=True):
                labels.append(axes.text(x, y, title.strip("`"), color=colour))
        axes.set(xscale="log", xlabel="Sentences a second, on one thread")
        axes.set(ylabel=f"Test accuracy on {DATA}, %")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.legend(loc="lower left")
        lines = {"arrowstyle": "-", "color": "#aaa", "linewidth": 0.5}
        adjust_text(labels, ax=axes, expand=(1.15, 1.5), iter_lim=500, arrowprops=lines)
