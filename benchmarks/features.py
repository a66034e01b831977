"""Multi-label, regression, sentence labels, attributions streaming and many labels.

Run it from the project's folder: python -m benchmarks.features
"""

import csv
import random
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc

from . import sets
from .defaults import cost_rows, measure
from .report import write_table
from .runs import RESULTS, model_path, run

EXPLAINED_TEXTS = 300
DELETED_WORDS = 3
SENTENCES_A_DOC = 5
MANY_LABELS = ("labels-2000", "labels-4000")
STREAMED_ROWS = (100_000, 1_000_000)


def load(name: str, **config: Any) -> Language:
    measure(name, "default")
    config = {"components": {"neural_textcat": config}}
    return spacy.load(model_path(name, "default") / "model-best", config=config)


def sentence_accuracy() -> float:
    nlp, rows = load("sst2", spans="sents"), sets.read("sst2", "test")
    parts = [nlp.make_doc(text) for text, _ in rows]
    for part in parts:
        for token in part:
            token.is_sent_start = token.i == 0
    starts = range(0, len(parts), SENTENCES_A_DOC)
    docs = nlp.pipe(Doc.from_docs(parts[i : i + SENTENCES_A_DOC]) for i in starts)
    cats = [sentence._.cats for doc in docs for sentence in doc.sents]
    pairs = zip(cats, rows, strict=True)
    return float(np.mean([max(c, key=c.get) == label for c, (_, label) in pairs]))


def deletion(name: str) -> tuple[float, float]:
    """How far the label's probability falls without the top words, and random ones."""
    nlp, rng = load(name), random.Random(0)
    pipe: Any = nlp.get_pipe("neural_textcat")
    texts = [text for text, _ in sets.read(name, "test") if len(text.split()) > 5]
    falls = []
    for doc in nlp.pipe(rng.sample(texts, EXPLAINED_TEXTS)):
        label = max(doc.cats, key=doc.cats.__getitem__)
        top = np.argsort(pipe.explain(doc))[-DELETED_WORDS:]
        words = [token.i for token in doc if not token.is_punct]
        shorter = (
            nlp(Doc(nlp.vocab, [token.text for token in doc if token.i not in gone]))
            for gone in (top, rng.sample(words, DELETED_WORDS))
        )
        falls.append([doc.cats[label] - other.cats[label] for other in shorter])
    return tuple(np.mean(falls, axis=0))


def streaming_peak(rows: int) -> float:
    """Each row has a word of its own, which a vocab that grew would keep."""
    measure("trec", "default")
    texts = islice(cycle(text for text, _ in sets.read("trec", "test")), rows)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        with source.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "text"])
            writer.writerows((i, f"{text} n{i}") for i, text in enumerate(texts))
        command = ["predict", model_path("trec", "default"), source, "--output", output]
        return run("spacy_neuralcls", [*map(str, command)], RESULTS / "predict.log")[
            "bytes"
        ]


def main() -> None:
    for name in ("emotion7-multi", "sst5", "sst2", "trec", "banking77", *MANY_LABELS):
        sets.prepare(name, None)
    multi = measure("emotion7-multi", "default")["cats_macro_f"]
    pearson = measure("sst5", "regression", ["--task", "regression"])["cats_pearson"]
    alone = measure("sst2", "default")["cats_accuracy"]
    rows = [
        ["Multi-label macro-F, emotion7-multi", f"{100 * multi:.1f}"],
        ["Pearson's r, sst5's grades as numbers", f"{pearson:.3f}"],
    ]
    write_table("tasks", ["Measure", "Result"], rows)
    rows = [
        [
            f"Change in accuracy, sst2's sentences joined {SENTENCES_A_DOC} to a Doc",
            f"{100 * (sentence_accuracy() - alone):+.1f}",
        ],
    ]
    for name in ("sst2", "banking77"):
        top, chance = deletion(name)
        title = f"Fall in probability without the top {DELETED_WORDS} words, {name}"
        rows.append([title, f"{top:.2f}, {top / chance:.1f} times random"])
    for count in STREAMED_ROWS:
        peak = f"{streaming_peak(count) / 1e6:.0f} MB"
        rows.append([f"Peak memory of `predict`, {count:,} rows", peak])
    write_table("features", ["Measure", "Result"], rows)
    scores = [measure(name, "default")["cats_accuracy"] for name in MANY_LABELS]
    rows = [["Accuracy", *(f"{100 * x:.1f}" for x in scores)], *cost_rows(MANY_LABELS)]
    write_table("many-labels", ["", *MANY_LABELS], rows)


if __name__ == "__main__":
    typer.run(main)
