"""The tables and the chart of the speed benchmark."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy_neuralcls.wording import number

from .contenders import CONTENDERS, DATA, DEFAULT, Contender, Ours
from .figures import BLUE, ORANGE, figure
from .report import write_table
from .runs import Scores

PAGE = Path("docs/speed.md")
# The other networks are dots without a label, so that the chart stays readable.
LABELLED_ARCHS = ("cnn", "mlp")


def write_report(found: Scores) -> None:
    header = ["", "Accuracy", "Sentences", "500 words", "Latency, ms"]
    header += ["Training, CPU s", "Memory, MB", "Size, MB"]
    write_table("rates", header, (_row(x, found) for x in CONTENDERS.values()), PAGE)
    _plot(found["sentences"])


def write_gpu_table(found: Scores) -> None:
    rows = (
        [title, *(f"{found[key][title]:,.0f}" for key in ("sentences", "long"))]
        for title in CONTENDERS
    )
    write_table("gpu", ["On a GPU", "Sentences", "500 words"], rows, PAGE)


def _row(contender: Contender, found: Scores) -> list[str]:
    title, trained, path = contender.title, contender.train(), contender.path
    # The other libraries record only the time to their best settings or epoch.
    seconds = trained.get("seconds", trained.get("seconds_to_best"))
    files = filter(Path.is_file, [path, *path.rglob("*")])
    return [
        title,
        f"{100 * contender.accuracy():.1f}",
        *(number(found[key][title]) for key in ("sentences", "long")),
        f"{1000 * found['latency'][title]:.2f}",
        "not measured" if seconds is None else f"{seconds:,.0f}",
        f"{found['memory'][title] / 1e6:,.0f}",
        f"{sum(file.stat().st_size for file in files) / 1e6:,.0f}",
    ]


def _plot(rates: dict[str, float]) -> None:
    def point(contender: Contender) -> tuple[float, float]:
        return rates[contender.title], 100 * contender.accuracy()

    others = [x for x in CONTENDERS.values() if not isinstance(x, Ours)]
    ours = [x for x in CONTENDERS.values() if isinstance(x, Ours) and not x.makes_docs]
    ours.remove(DEFAULT)
    with figure("choosing", 7.5, 4.2) as drawing:
        axes = drawing.subplots()

        def draw(contenders: Sequence[Contender], **style: Any) -> None:
            x, y = zip(*map(point, contenders), strict=True)
            axes.scatter(x, y, **style)

        def label(each: Contender, text: str, dx: int, dy: int, **style: Any) -> None:
            axes.annotate(
                text, point(each), (dx, dy), textcoords="offset points", **style
            )

        draw([DEFAULT], c=BLUE, marker="*", s=260)
        draw(ours, c=BLUE, s=22, label="neuralcls train, with another --arch")
        draw(others, c=ORANGE, marker="s", s=28, label="Other libraries")
        bold = {"color": BLUE, "size": 11, "weight": "bold"}
        label(DEFAULT, "neuralcls train", -12, -4, ha="right", **bold)
        for arch in LABELLED_ARCHS:
            label(Ours(arch), arch, 6, -3, color=BLUE)
        for each in others:
            label(each, each.title, 0, 6, ha="center", color=ORANGE)
        axes.set(xscale="log", xlabel="Sentences a second, on one CPU thread")
        axes.set(ylabel=f"Test accuracy on {DATA}, %")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(x=0.1, y=0.08)
        axes.legend(loc="upper right")
