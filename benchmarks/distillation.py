"""`neuralcls distill` with its defaults, and with a CNN as the student.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.distillation
"""

import random
import shutil
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import srsly

from spacy_neuralcls.distillation.stages import FOLDER
from spacy_neuralcls.training.archs import DEFAULT_ARCH
from spacy_neuralcls.workflows.distill import distill

from . import sets
from .report import write_table
from .runs import Scores, cached, corpus

PAGE = Path("docs/distillation.md")
FEW = "banking77-10"
FEW_ROWS = 10
NAMES = ("sst2", "trec", "banking77", FEW)
# Each row's run, and its place in that run's standings.
ROWS = {
    "MiniLM, the teacher": ("bilstm", "teacher"),
    "Student": ("bilstm", "student"),
    "The same, undistilled": ("bilstm", "undistilled"),
    "CNN student": ("cnn", "student"),
}


def measure(name: str, arch: str) -> Scores:
    """Another student starts from the default one's stages, and so its teacher."""

    def run() -> Scores:
        output = first = Path("training", f"{name}_distill")
        if arch != DEFAULT_ARCH and not (output := Path(f"{first}_{arch}")).exists():
            shutil.copytree(first / FOLDER, output / FOLDER)
        start = time.perf_counter()
        *_, standings = distill(output=output, arch=arch, force=True, **inputs(name))
        seconds = time.perf_counter() - start
        return {"seconds": seconds} | {
            name: {
                "dev": dev.value,
                "test": test and test.value,
                "rate": rate,
                "bytes": size,
            }
            for name, dev, test, rate, size in standings
        }

    return cached(f"{name}_distill_{arch}", run)


def main() -> None:
    """Runs are kept in metrics/benchmark. For a true time, clear training/ too."""
    accuracy, speed = [], []
    for title, (arch, who) in ROWS.items():
        runs = [measure(name, arch) for name in NAMES]
        accuracy.append([title, *(f"{100 * run[who]['test']:.1f}" for run in runs)])
        speed.append([title, *(_cost(run[who], run["teacher"]) for run in runs)])
    write_table("distilled", ["", *NAMES], accuracy, PAGE)
    write_table("distilled-cost", ["", *NAMES], speed, PAGE)


def _cost(model: Scores, teacher: Scores) -> str:
    ratio = model["rate"] / teacher["rate"]
    speed = f"{model['rate']:,.0f}/s" if model is teacher else f"{ratio:.0f} times"
    return f"{speed}, {model['bytes'] / 1e6:.0f} MB"


def inputs(name: str) -> dict[str, Any]:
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


if __name__ == "__main__":
    main()
