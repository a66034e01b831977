"""`train --arch treelstm` on SST, with and without phrase labels.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.trees
"""

import time
from functools import partial
from pathlib import Path
from typing import Any

from spacy_neuralcls.workflows.evaluate import evaluate
from spacy_neuralcls.workflows.train import train

from . import sets
from .report import write_table
from .runs import Scores, cached, corpus

PAGE = Path("docs/trees.md")
# Each run's set, its options as the page shows them, and those options.
RUNS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "sst2_parsed": ("sst2", "", {}),
    "sst2_phrases": ("sst2", "`--phrases`", {"phrases": True}),
    "sst5_phrases": ("sst5", "`--phrases`", {"phrases": True}),
}


def fit(run: str) -> Scores:
    """Only the phrases' labels need the treebank. Other runs read plain text."""
    name, _, options = RUNS[run]
    file = corpus if options.get("phrases") else sets.file
    start = time.process_time()
    train(
        file(name, "train"),
        Path("training", run),
        dev=sets.file(name, "dev"),
        arch="treelstm",
        force=True,
        **options,
    )
    return {"seconds": time.process_time() - start}


def test(run: str) -> Scores:
    """Score the model from raw text, and on the treebank's tokens and trees."""
    path = corpus(RUNS[run][0], "test")
    return {
        key: evaluate(Path("training", run), path, gold_trees=gold).scores[
            "cats_accuracy"
        ]
        for key, gold in (("raw", False), ("gold", True))
    }


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    rows = []
    for run, (name, flags, _) in RUNS.items():
        seconds = cached(f"{run}_train", partial(fit, run))["seconds"]
        scores = cached(f"{run}_test", partial(test, run))
        accuracies = (f"{100 * scores[key]:.1f}" for key in ("raw", "gold"))
        rows.append([f"{name} {flags}".strip(), *accuracies, f"{seconds:.0f}"])
    header = ["", "Raw text", "Gold trees", "Seconds to train"]
    write_table("trees", header, rows, PAGE)


if __name__ == "__main__":
    main()
