"""Test accuracy of the default model and its peers, on whole sets and on few rows."""

from collections.abc import Callable
from functools import partial
from statistics import mean

from . import sets
from .contenders import Contender, Ours, Peer
from .report import percent, with_mean, write_table

DEFAULT = "`neuralcls train`"
PEERS = {name: partial(Peer, name=name) for name in ("fastText", "Linear SVM")}

Maker = Callable[[str], Contender]


def whole_sets(make: Maker) -> list[float]:
    return [make(name).accuracy() for name in sets.WHOLE]


def few_rows(make: Maker) -> list[float]:
    """Give each small set's accuracy, as the mean of its samples."""
    return [
        mean(make(sample).accuracy() for sample in sets.samples(name))
        for name in sets.FEW_ROWS
    ]


def write_whole() -> None:
    makers: dict[str, Maker] = {
        DEFAULT: Ours,
        "With no early exit": partial(Ours, early_exit=False),
        **PEERS,
    }
    rows = []
    for title, make in makers.items():
        long = (percent(make(name).accuracy()) for name in sets.LONG)
        rows.append([title, *with_mean(whole_sets(make)), *long])
    write_table("accuracy", ["", *sets.WHOLE, "Mean", *sets.LONG], rows)
    models = [*map(Ours, (*sets.WHOLE, *sets.LONG))]
    rows = [
        ["CPU seconds", *(f"{model.seconds():.0f}" for model in models)],
        ["`model.ncls`, MB", *(f"{model.megabytes():.1f}" for model in models)],
    ]
    write_table("training", [DEFAULT, *(model.data for model in models)], rows)


def write_few() -> None:
    makers: dict[str, Maker] = {
        DEFAULT: Ours,
        "With `--no-base`": partial(Ours, flags="--no-base"),
        **PEERS,
    }
    rows = [[title, *with_mean(few_rows(make))] for title, make in makers.items()]
    write_table("few-rows", ["", *sets.FEW_ROWS, "Mean"], rows)
