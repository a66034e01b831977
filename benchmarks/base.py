"""What the base gives on few rows, in English and in Portuguese.

Run it from the project's folder: python -m benchmarks.base --nltk-data ~/nltk_data
"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from spacy_neuralcls.defaults import MULTILINGUAL_TEACHER

from . import defaults, sets
from .report import write_table
from .runs import RESULTS, VECTORS, run

PAGE = Path("docs/base.md")
PORTUGUESE_BASE = Path("training/base/pt.npz")
ENGLISH = {
    "default": [],
    "vectors": ["--vectors", VECTORS],
    "no_base": ["--no-base"],
}
PORTUGUESE = {
    "default": [],
    "no_base": ["--no-base"],
    "lang": ["--lang", "pt"],
    "own_base": ["--lang", "pt", "--base", str(PORTUGUESE_BASE)],
}


def pretrain_portuguese() -> None:
    texts = sets.file(sets.PORTUGUESE, "pretraining")
    command = ["pretrain", str(texts), "--teacher", MULTILINGUAL_TEACHER]
    command += ["--lang", "pt", "--output", str(PORTUGUESE_BASE)]
    if not PORTUGUESE_BASE.exists():
        print(run("spacy_neuralcls", command, RESULTS / "pretrain.log"))


def accuracy(name: str, model: str, flags: list[str]) -> float:
    return defaults.measure(name, model, flags)["cats_accuracy"]


def title(flags: list[str]) -> str:
    return f"`{' '.join(flags)}`" if flags else "Default"


def main(
    nltk_data: Annotated[Path, Option(help="NLTK's data, with mac_morpho unzipped.")],
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    names = [name + sets.SAMPLES[0] for name in defaults.SMALL]
    for name in (*names, sets.PORTUGUESE):
        sets.prepare(name, nltk_data)
    rows = [
        [title(flags), *defaults.percents([accuracy(x, model, flags) for x in names])]
        for model, flags in ENGLISH.items()
    ]
    write_table("base", ["", *defaults.SMALL, "Mean"], rows, PAGE)
    pretrain_portuguese()
    rows = [
        [title(flags), f"{100 * accuracy(sets.PORTUGUESE, model, flags):.1f}"]
        for model, flags in PORTUGUESE.items()
    ]
    write_table("base-portuguese", ["", sets.PORTUGUESE], rows, PAGE)


if __name__ == "__main__":
    typer.run(main)
