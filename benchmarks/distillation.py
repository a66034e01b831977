"""`neuralcls distill` with its defaults, on whole sets and on few rows."""

import time
from functools import partial
from pathlib import Path
from statistics import mean

from spacy_neuralcls import distill

from . import sets
from .accuracy import few_rows
from .contenders import Ours
from .report import with_mean, write_table
from .runs import Scores, kept

FEW_FLAGS = {"`neuralcls distill`": "", "With `--unlabelled`": "--unlabelled"}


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
    runs = [standings(name).scores for name in sets.WHOLE]
    rows = [
        [who.title(), *with_mean([run[who] for run in runs])]
        for who in ("teacher", "student")
    ]
    rows.append(["CPU minutes", *(f"{run['seconds'] / 60:.0f}" for run in runs), ""])
    write_table("distilled", ["", *sets.WHOLE, "Mean"], rows)


def write_few() -> None:
    samples = [sample for name in sets.FEW_ROWS for sample in sets.samples(name)]
    rows = []
    for title, flags in FEW_FLAGS.items():
        make = partial(Ours, flags=flags, command="distill")
        seconds = mean(make(sample).seconds() for sample in samples)
        rows.append([title, *with_mean(few_rows(make)), f"{seconds:.0f}"])
    write_table("distilled-few", ["", *sets.FEW_ROWS, "Mean", "CPU seconds"], rows)
