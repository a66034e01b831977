"""Labelling what `select` picks, beside labelling texts at random.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.selection
"""

import random
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import mean

import typer

from spacy_neuralcls import evaluate, select, train
from spacy_neuralcls.messages import silent

from . import sets
from .report import write_table
from .runs import RESULTS, Scores, cached, run

NAMES, SEEDS = ("banking77", "trec"), (0, 1, 2)
FIRST_ROWS, ROUNDS, SELECTED_LABELS, RANDOM_LABELS = 5, 6, 1300, 2000
POOL_SIZES = (100_000, 1_000_000)


def show(cost: dict[str, float]) -> str:
    return f"{cost['seconds']:.0f} s, {cost['bytes'] / 1e9:.2f} GB"


def simulate(name: str, seed: int) -> Scores:
    """Test accuracies. The pool is the other training rows, whose labels are known."""
    rows = sets.read(name, "train")
    random.Random(seed).shuffle(rows)
    counts: Counter = Counter()
    first: sets.Rows = []
    pool: sets.Rows = []
    for row in rows:
        counts[row[1]] += 1
        (first if counts[row[1]] <= FIRST_ROWS else pool).append(row)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")

        def accuracy(labelled: sets.Rows) -> float:
            train(labelled, model, seed=seed, force=True, progress=False, report=silent)
            found = evaluate(model, sets.file(name, "test"), report=silent)
            return found.scores["cats_accuracy"]

        scores = {"random": accuracy(first + pool[: RANDOM_LABELS - len(first)])}
        labelled, scores["first"] = [*first], accuracy(first)
        for left in range(ROUNDS, 0, -1):
            count, texts = (SELECTED_LABELS - len(labelled)) // left, dict(pool)
            picked = select(model, [*texts], count=count, progress=False, report=silent)
            labelled += [(each.text, texts[each.text]) for each in picked]
            scores["selected"] = accuracy(labelled)
    return scores


def measure_pool(size: int) -> Scores:
    """Of 100 picks from banking77's texts, each with two more words at random."""
    rows, rng = sets.read("banking77", "train"), random.Random(0)
    words = sorted({word for text, _ in rows for word in text.split()})
    with tempfile.TemporaryDirectory() as folder:
        model, pool = Path(folder, "model"), Path(folder, "pool.txt")
        train(rows[::10], model, progress=False, report=silent)
        with pool.open("w", encoding="utf-8") as file:
            for text, _ in rng.choices(rows, k=size):
                print(*text.split(), *rng.sample(words, 2), file=file)
        command = ["select", model, pool, "--output", Path(folder, "picked.csv")]
        return run("spacy_neuralcls", [*map(str, command)], RESULTS / "select.log")


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for name in NAMES:
        sets.prepare(name, None)
    runs = [
        [cached(f"select_{name}_{x}", partial(simulate, name, x)) for x in SEEDS]
        for name in NAMES
    ]
    titles = {
        "first": f"{FIRST_ROWS} rows a label",
        "random": f"{RANDOM_LABELS:,} labels, at random",
        "selected": f"{SELECTED_LABELS:,} labels, by `select`",
    }
    rows = [
        [title, *(f"{100 * mean(x[key] for x in own):.1f}" for own in runs)]
        for key, title in titles.items()
    ]
    write_table("select", ["", *NAMES], rows)
    costs = [cached(f"select_pool_{x}", partial(measure_pool, x)) for x in POOL_SIZES]
    header = ["Pool", *(f"{size:,} texts" for size in POOL_SIZES)]
    write_table("select-pool", header, [["Cost", *map(show, costs)]])


if __name__ == "__main__":
    typer.run(main)
