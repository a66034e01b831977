"""Models from the names of banking77's labels, and rounds of labelling from there.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.names
"""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from spacy_neuralcls import distill, evaluate, select, train
from spacy_neuralcls.messages import silent

from . import sets
from .report import write_table
from .runs import Scores, cached

NAME, ROUNDS, ROUND_LABELS = "banking77", 3, 100
PAGE, MODELS = Path("docs/names.md"), Path("training/names")
QUIET: dict[str, Any] = {"progress": False, "report": silent}


def accuracy(model: str, make: Callable[[Path], object]) -> str:
    """Make a model in its folder, unless that was done, and give its test accuracy."""

    def measure() -> Scores:
        make(MODELS / model)
        found = evaluate(MODELS / model, sets.file(NAME, "test"), report=silent)
        return {"accuracy": found.scores["cats_accuracy"]}

    figure = f"{100 * cached(f'names_{model}', measure)['accuracy']:.1f}"
    print(model, figure, flush=True)
    return figure


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    sets.prepare(NAME, None)
    MODELS.mkdir(parents=True, exist_ok=True)
    rows = sets.read(NAME, "train")
    random.Random(0).shuffle(rows)
    truth = {text.strip(): label for text, label in rows}
    texts, total = [*truth], ROUNDS * ROUND_LABELS
    named: dict[str, Any] = QUIET | {
        "labels": sorted(set(truth.values())),
        "force": True,
    }

    def label_more(number: int) -> Callable[[Path], object]:
        def make(folder: Path) -> None:
            earlier = MODELS / f"round{number - 1}"
            picked = select(earlier, texts, count=ROUND_LABELS, **QUIET)
            done = [(each.text, truth[each.text]) for each in picked]
            train(done, folder, start_from=earlier, force=True, **QUIET)

        return make

    figures = {
        "`train --labels`": accuracy("alone", lambda x: train(None, x, **named)),
        "With `--unlabelled`": accuracy(
            "round0", lambda x: train(None, x, unlabelled=texts, **named)
        ),
    }
    for number in range(1, ROUNDS + 1):
        title = f"Then {number * ROUND_LABELS} labels, by `select` and `--from`"
        figures[title] = accuracy(f"round{number}", label_more(number))
    figures[f"{total} labels at random, with no names"] = accuracy(
        "random", lambda x: train(rows[:total], x, force=True, **QUIET)
    )
    figures["`distill --labels --unlabelled`, with no labels"] = accuracy(
        "distilled", lambda x: distill(None, x, unlabelled=texts, **named)
    )
    write_table("names", ["", NAME], [*map(list, figures.items())], PAGE)


if __name__ == "__main__":
    typer.run(main)
