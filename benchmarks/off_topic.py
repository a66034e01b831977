"""Texts that belong to no label: how many `--precision` refuses, and `--none-label`.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.off_topic
"""

import random
from functools import partial
from statistics import mean

import typer

from spacy_neuralcls import train
from spacy_neuralcls.messages import silent
from spacy_neuralcls.models.pipeline import PipelineModel

from . import sets
from .report import write_table
from .runs import Scores, cached

INTENTS, PRECISION, SEEDS = 20, 0.95, (0, 1, 2)
# The rows that are added, to see whether the threshold moves.
ADDED_ROWS = 50
# With `--none-label`: training rows from half of the other intents.
NONE, NONE_ROWS = "none", 500


def measure(seed: int, kind: str, split: str = "test", draw: int = 0) -> Scores:
    """`kind` is "plain", "added" or "none". `draw` seeds the choice of intents."""
    rows, rng = sets.read("banking77", "train"), random.Random(draw)
    intents = rng.sample(sorted({str(label) for _, label in rows}), 77)
    known, others = intents[:INTENTS], intents[INTENTS:]
    own = [row for row in rows if row[1] in known]
    rng.shuffle(own)
    data = own if kind == "added" else own[ADDED_ROWS:]
    if kind == "none":
        strays = [text for text, label in rows if label in others[::2]]
        data += [(text, NONE) for text in rng.sample(strays, NONE_ROWS)]
    trained = train(
        data,
        precision=PRECISION,
        none_label=NONE if kind == "none" else None,
        seed=seed,
        progress=False,
        report=silent,
    )
    model, held_out = PipelineModel(trained.nlp), sets.read("banking77", split)

    def refused(rows: sets.Rows) -> float:
        return mean(not x.labels for x in model.predict([text for text, _ in rows]))

    return {
        "threshold": max(model.thresholds.values()),
        "answered": 1 - refused([row for row in held_out if row[1] in known]),
        "trec": refused(sets.read("trec", split)),
        "others": refused([row for row in held_out if row[1] in others]),
    }


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for name in ("banking77", "trec"):
        sets.prepare(name, None)
    titles = {
        "plain": f"`--precision {PRECISION}`",
        "added": f"With {ADDED_ROWS} more rows",
        "none": "With `--none-label`",
    }
    rows = []
    for kind, title in titles.items():
        runs = [
            cached(f"off_topic_{kind}_{seed}", partial(measure, seed, kind))
            for seed in SEEDS
        ]
        cells = []
        for key in runs[0]:
            values = [run[key] for run in runs]
            form = "{:.2f} to {:.2f}" if key == "threshold" else "{:.0%} to {:.0%}"
            cells.append(form.format(min(values), max(values)))
        rows.append([title, *cells])
    header = [
        "Threshold",
        "Real texts answered",
        "trec refused",
        "Other intents refused",
    ]
    write_table("off-topic", ["", *header], rows)


if __name__ == "__main__":
    typer.run(main)
