"""Texts that belong to no label: how many `--precision` refuses, and `--none-label`.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.off_topic
"""

import random
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import NamedTuple

import numpy as np
import typer

from spacy_neuralcls import Model, train
from spacy_neuralcls.messages import silent
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.models.pipeline import PipelineModel

from . import sets
from .report import write_table
from .runs import Scores, cached

PRECISION, ANSWERED, NONE = 0.95, 0.9, "none"


class Case(NamedTuple):
    """A model of some of a set's labels. `strays` are rows from half of the others."""

    name: str
    labels: int
    unrelated: str
    seeds: tuple[int, ...] = (0,)
    strays: int = 0


CASES = {
    "banking77": Case("banking77", 20, "trec", seeds=(0, 1)),
    "banking77, `--none-label`": Case("banking77", 20, "trec", strays=500),
    "trec": Case("trec", 3, "banking77"),
}
HEADER = [
    "Real texts answered",
    "Unrelated texts refused",
    "Other labels refused",
    f"The same at {ANSWERED:.0%} answered",
    "That by confidence alone",
]


def fit(case: Case, seed: int) -> EngineModel:
    rows, rng = sets.read(case.name, "train"), random.Random(0)
    labels = sorted({str(label) for _, label in rows})
    labels = rng.sample(labels, len(labels))
    known, others = labels[: case.labels], labels[case.labels :]
    data = [row for row in rows if row[1] in known]
    rng.shuffle(data)
    strays = [text for text, label in rows if label in others[::2]]
    data += [(text, NONE) for text in rng.sample(strays, case.strays)]
    trained = train(
        data,
        precision=PRECISION,
        none_label=NONE if case.strays else None,
        seed=seed,
        progress=False,
        report=silent,
    )
    return EngineModel(PipelineModel(trained.nlp).compile())


def measure(case: Case, seed: int, split: str = "test") -> Scores:
    model, rows = fit(case, seed), sets.read(case.name, split)
    real = [text for text, label in rows if label in model.labels]
    others = [text for text, label in rows if label not in model.labels]
    unrelated = [text for text, _ in sets.read(case.unrelated, split)]

    def refused(texts: list[str]) -> float:
        return mean(not each.labels for each in model.predict(texts))

    def refused_at_share(scorer: Model) -> float:
        threshold = np.quantile(scorer.scores(real).max(axis=1), 1 - ANSWERED)
        return float((scorer.scores(others).max(axis=1) < threshold).mean())

    readout = replace(model.contents.readout, topics=None)
    plain = EngineModel(replace(model.contents, readout=readout))
    shares = [1 - refused(real), refused(unrelated), refused(others)]
    shares += map(refused_at_share, (model, plain))
    return dict(zip(HEADER, shares, strict=True))


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    rows = []
    for title, case in CASES.items():
        sets.prepare(case.name, None)
        sets.prepare(case.unrelated, None)
        name = f"off_topic_{case.name}_{case.strays}"
        runs = [cached(f"{name}_{x}", partial(measure, case, x)) for x in case.seeds]
        ranges = (
            [end(run[key] for run in runs) for end in (min, max)] for key in HEADER
        )
        cells = (dict.fromkeys(f"{x:.0%}" for x in ends) for ends in ranges)
        rows.append([title, *map(" to ".join, cells)])
    write_table("off-topic", ["", *HEADER], rows)


if __name__ == "__main__":
    typer.run(main)
