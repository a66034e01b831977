"""`neuralcls distill` with its defaults, on whole sets and on few rows."""

import time
from pathlib import Path
from statistics import mean

from spacy_neuralcls import distill

from . import sets
from .contenders import Ours
from .report import percent, write_table
from .runs import Scores, kept

# Each run takes many minutes, so only some sets are used.
WHOLE, FEW = ("sst2", "trec"), ("banking77", "trec")


@kept
def standings(folder: Path, data: str) -> Scores:
    """Give the CPU seconds, and the test accuracy of teacher and student."""
    source, dev, test = (sets.file(data, split) for split in sets.SPLITS)
    start = time.process_time()
    found = distill(source, folder / "model", dev=dev, test=test, progress=False)
    return {"seconds": time.process_time() - start} | {
        each.name: each.test.value for each in found.standings if each.test
    }


def write_whole() -> None:
    runs = [standings(name).scores for name in WHOLE]
    rows = [
        [who.title(), *(percent(run[who]) for run in runs)]
        for who in ("teacher", "student")
    ]
    rows.append(["CPU minutes", *(f"{run['seconds'] / 60:.0f}" for run in runs)])
    write_table("distilled", ["", *WHOLE], rows)


def write_few() -> None:
    accuracies, minutes = ["`distill --unlabelled`"], ["CPU minutes"]
    for name in FEW:
        models = [Ours(data, "--unlabelled", "distill") for data in sets.samples(name)]
        accuracies.append(percent(mean(model.accuracy() for model in models)))
        minutes.append(f"{mean(model.seconds() for model in models) / 60:.0f}")
    write_table("distilled-few", ["", *FEW], [accuracies, minutes])
