"""Models from the names of banking77's labels, and rounds of labelling from there."""

import random
from pathlib import Path
from statistics import mean
from typing import Any

from spacy_neuralcls import distill, evaluate, select, train
from spacy_neuralcls.messages import silent

from . import sets
from .report import percent, write_table
from .runs import Scores, kept

DATA, ROUNDS, ROUND_LABELS = "banking77", 3, 100
QUIET: dict[str, Any] = {"progress": False, "report": silent}


@kept
def label_in_rounds(folder: Path, seed: int) -> Scores:
    """Give the test accuracy of each way to start, by its title."""
    rows = sets.read(DATA, "train")
    random.Random(seed).shuffle(rows)
    truth = {text.strip(): label for text, label in rows}
    texts, total = [*truth], ROUNDS * ROUND_LABELS
    seeded: dict[str, Any] = QUIET | {"seed": seed}
    named: dict[str, Any] = seeded | {"labels": sorted(set(truth.values()))}
    latest = folder / "round0"
    train(None, latest, unlabelled=texts, **named)
    models: dict[str, Any] = {
        "`train --labels`": train(**named).nlp,
        "With `--unlabelled`": latest,
    }
    for number in range(1, ROUNDS + 1):
        earlier, latest = latest, folder / f"round{number}"
        picked = select(earlier, texts, count=ROUND_LABELS, **QUIET)
        labelled = [(each.text, truth[each.text]) for each in picked]
        train(labelled, latest, start_from=earlier, **seeded)
    models |= {
        f"Then {total} labels, by `select` and `--from`": latest,
        f"{total} labels at random, with no names": train(rows[:total], **seeded).nlp,
        "`distill --labels --unlabelled`": distill(unlabelled=texts, **named).nlp,
    }
    test = sets.file(DATA, "test")
    return {
        title: evaluate(model, test, report=silent).scores["cats_accuracy"]
        for title, model in models.items()
    }


def main() -> None:
    runs = [label_in_rounds(seed).scores for seed in sets.SAMPLES]
    rows = [[title, percent(mean(run[title] for run in runs))] for title in runs[0]]
    write_table("names", ["", DATA], rows)
