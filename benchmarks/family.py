"""Train and score the networks of docs/networks.md, and write its table.

Run it from the project's folder: python -m benchmarks.family
"""

from pathlib import Path
from typing import Annotated, NamedTuple

import srsly
import typer
from typer import Option

from .report import write_table
from .runs import RESULTS, VECTORS, run
from .training import project

PAGE = Path("docs/networks.md")


class Run(NamedTuple):
    config: str
    data: str
    vectors: bool = True

    @property
    def name(self) -> str:
        return f"{self.data}_{self.config}{'' if self.vectors else '_no_vectors'}"

    @property
    def is_tagger(self) -> bool:
        return self.config.startswith("tagger")


RUNS = [
    Run("textcat_rnn", "sst2"),
    Run("textcat_rnn", "trec"),
    Run("textcat_transformer", "sst2"),
    Run("textcat_transformer", "banking77"),
    Run("textcat_charcnn", "trec"),
    Run("textcat_features", "trec"),
    Run("tagger_rnn", "ewt"),
    Run("tagger_transformer", "ewt"),
    Run("tagger_charcnn", "ewt"),
    Run("tagger_charcnn", "ewt", vectors=False),
]


def train(each: Run, folder: Path, log: Path) -> dict[str, float]:
    corpus = Path("corpus", each.data)
    if not corpus.exists():
        run("spacy", project(each.data, "convert"), log)
    command = ["train", f"configs/{each.config}.cfg", "--output", str(folder)]
    for split in ("train", "dev"):
        command += [f"--paths.{split}", str(corpus / f"{split}.spacy")]
        command += [f"--corpora.{split}.gold_preproc", str(each.is_tagger).lower()]
    command += ["--paths.vectors", VECTORS] * each.vectors
    cost = run("spacy", command, log)
    scores = srsly.read_json(folder / "model-best" / "meta.json")["performance"]
    return {"dev": accuracy(each, scores), **cost}


def test(each: Run, folder: Path, log: Path) -> float:
    output = folder / "test.json"
    command = ["evaluate", str(folder / "model-best"), f"corpus/{each.data}/test.spacy"]
    command += ["--output", str(output)] + ["--gold-preproc"] * each.is_tagger
    run("spacy", command, log)
    return accuracy(each, srsly.read_json(output))


def accuracy(each: Run, scores: dict[str, float]) -> float:
    # With exclusive labels, micro-averaged F is accuracy.
    return scores["tag_acc" if each.is_tagger else "cats_micro_f"]


def result_path(each: Run) -> Path:
    return RESULTS / f"family_{each.name}.json"


def measure(each: Run, folder: Path, *, dev_only: bool) -> None:
    path = result_path(each)
    log = path.with_suffix(".log")
    if not path.exists():
        srsly.write_json(path, train(each, folder, log))
    result = srsly.read_json(path)
    if not dev_only and "test" not in result:
        srsly.write_json(path, result | {"test": test(each, folder, log)})


def row(each: Run) -> list[str]:
    path = result_path(each)
    result = srsly.read_json(path) if path.exists() else {}
    return [
        f"`{each.config}.cfg`{'' if each.vectors else ', no vectors'}",
        each.data,
        *(f"{100 * result[s]:.1f}" if s in result else "" for s in ("dev", "test")),
        f"{result['seconds']:.0f}" if result else "not run",
    ]


def main(
    only: Annotated[list[str] | None, Option(help="Do only these runs.")] = None,
    dev_only: Annotated[bool, Option(help="Leave the test sets unread.")] = False,
    output: Annotated[Path, Option(help="Where the models go.")] = Path("training"),
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    runs = {each.name: each for each in RUNS}
    if not set(only or ()) <= set(runs):
        raise typer.BadParameter(f"choose from {', '.join(runs)}")
    for name in only or runs:
        measure(runs[name], output / name, dev_only=dev_only)
    header = ["Config", "Set", "Dev", "Test", "CPU seconds"]
    write_table("family", header, map(row, RUNS), PAGE)


if __name__ == "__main__":
    typer.run(main)
