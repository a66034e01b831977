"""The time and memory of the whole `train` command, beside another version's.

Install that version in another environment. Then, from the project's folder:
python -m benchmarks.training_time OTHER/bin/neuralcls --nltk-data ~/nltk_data
"""

import shutil
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import defaults, sets
from .report import write_table
from .runs import RESULTS, Scores, cached, model_path, run_command

NAMES = (*defaults.WHOLE, sets.UNEVEN)
MANY_LABELS = ("labels-2000", "labels-4000")


def measure_other(name: str, program: Path) -> Scores:
    def train() -> Scores:
        folder = model_path(name, "other")
        command = [str(program), *defaults.train_arguments(name, "vectors", folder)]
        cost = run_command(command, RESULTS / f"{folder.name}.log")
        shutil.rmtree(folder)
        return cost

    return cached(f"{name}_default_other", train)


def show(cost: Scores) -> str:
    return f"{cost['seconds']:.0f} s, {cost['bytes'] / 1e9:.2f} GB"


def main(
    other: Annotated[Path, Argument(help="The other version's `neuralcls` program.")],
    nltk_data: Annotated[Path, Option(help="NLTK's data, with movie_reviews.")],
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for name in (*NAMES, *MANY_LABELS):
        sets.prepare(name, nltk_data)
    pairs = [(measure_other(x, other), defaults.measure(x, "vectors")) for x in NAMES]
    rows = [
        ["First release", *(show(old) for old, _ in pairs)],
        ["Now", *(show(new) for _, new in pairs)],
        ["Times as fast", *(f"{a['seconds'] / b['seconds']:.1f}" for a, b in pairs)],
    ]
    write_table("training-time", ["", *NAMES], rows)
    runs = [defaults.measure(name, "plain") for name in MANY_LABELS]
    rows = [
        ["Cost", *map(show, runs)],
        ["Accuracy", *(f"{100 * run['cats_accuracy']:.1f}" for run in runs)],
    ]
    write_table("many-labels", ["", *MANY_LABELS], rows)


if __name__ == "__main__":
    typer.run(main)
