"""The tagger of `neuralcls train` on EWT: its accuracy, and its rate beside spaCy's."""

from pathlib import Path

import spacy

from spacy_neuralcls import evaluate
from spacy_neuralcls.messages import silent

from . import sets
from .report import percent, write_table
from .runs import Scores, kept, run_module
from .timing import rows_beside_spacy, time_beside_spacy

DATA = "ewt"


@kept
def train_tagger(folder: Path) -> Scores:
    train, dev, test = (sets.corpus(DATA, split) for split in sets.SPLITS)
    command = ["train", train, "--dev", dev, "--output", folder / "model"]
    cost = run_module(folder, "spacy_neuralcls", *command)
    scores = evaluate(folder / "model", test, report=silent).scores
    return cost | {"accuracy": scores["tag_acc"]}


@kept
def time_tagger(folder: Path) -> Scores:
    nlp = spacy.load(train_tagger().folder / "model" / "model-best")
    dev, test = ([doc.text for doc in sets.read_docs(DATA, x)] for x in ("dev", "test"))
    return time_beside_spacy(nlp, "tagger", dev, test)


def main() -> None:
    trained = train_tagger().scores
    rows = [
        ["Accuracy", percent(trained["accuracy"])],
        ["CPU minutes to train", f"{trained['seconds'] / 60:.0f}"],
        *rows_beside_spacy(time_tagger().scores),
    ]
    write_table("tagger", ["", DATA], rows)
