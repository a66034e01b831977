"""`neuralcls distill` with its defaults, and a transformer's static vectors.

Run it from the project's folder: python -m benchmarks.distillation
"""

import random
from collections import defaultdict

import srsly

from . import sets
from .runs import corpus

FEW = "banking77-10"
FEW_ROWS = 10


def inputs(name: str) -> dict:
    """The arguments of `distill` that name a set's files."""
    whole = name.removesuffix(f"-{FEW_ROWS}")
    files = {split: corpus(whole, split) for split in ("dev", "test")}
    if name != FEW:
        return files | {"source": corpus(name, "train"), "phrases": name == "sst2"}
    if not sets.file(name, "unlabelled").exists():
        _keep_few_labels(whole, name)
    return files | {
        "source": sets.file(name, "train"),
        "unlabelled": sets.file(name, "unlabelled"),
    }


def _keep_few_labels(whole: str, name: str) -> None:
    sets.prepare(whole, None)
    by_label, rng = defaultdict(list), random.Random(0)
    for text, label in sets.read(whole, "train"):
        by_label[label].append(text)
    labelled, others = [], []
    for label, texts in by_label.items():
        rng.shuffle(texts)
        labelled += [{"text": text, "label": label} for text in texts[:FEW_ROWS]]
        others += [{"text": text} for text in texts[FEW_ROWS:]]
    # In their first order, the texts would be grouped by label.
    rng.shuffle(others)
    sets.file(name, "train").parent.mkdir(parents=True, exist_ok=True)
    srsly.write_jsonl(sets.file(name, "train"), labelled)
    srsly.write_jsonl(sets.file(name, "unlabelled"), others)
