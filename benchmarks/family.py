"""Train and score the networks of docs/networks.md, and write its table.

Run it from the project's folder: python -m benchmarks.family
"""

from pathlib import Path
from typing import NamedTuple

import srsly

from .report import write_table
from .runs import RESULTS, VECTORS, Scores, cached, corpus, run, train_config

PAGE = Path("docs/networks.md")


class Run(NamedTuple):
    config: str
    data: str
    vectors: bool = True

    @property
    def name(self) -> str:
        return f"{self.data}_{self.config}{'' if self.vectors else '_no_vectors'}"

    @property
    def folder(self) -> Path:
        return Path("training", self.name)

    @property
    def is_tagger(self) -> bool:
        return self.config.startswith("tagger")

    def accuracy(self, scores: Scores) -> float:
        # With exclusive labels, micro-averaged F is accuracy.
        return 100 * scores["tag_acc" if self.is_tagger else "cats_micro_f"]


RUNS = [
    Run("textcat_perceptron", "trec", vectors=False),
    Run("textcat_perceptron", "banking77", vectors=False),
    Run("textcat_rnn", "sst2"),
    Run("textcat_rnn", "trec"),
    Run("textcat_transformer", "sst2"),
    Run("textcat_transformer", "banking77"),
    Run("tagger_charcnn", "ewt"),
    Run("tagger_charcnn", "ewt", vectors=False),
]


def train(each: Run) -> Scores:
    options = ["--paths.vectors", VECTORS] * each.vectors
    for split in ("train", "dev"):
        options += [f"--corpora.{split}.gold_preproc", str(each.is_tagger).lower()]
    config, data = f"configs/{each.config}.cfg", corpus(each.data, "train").parent
    return cached(each.name, lambda: train_config(config, data, each.folder, *options))


def test(each: Run) -> float:
    def measure() -> Scores:
        train(each)
        model, output = each.folder / "model-best", each.folder / "test.json"
        command = ["evaluate", str(model), str(corpus(each.data, "test"))]
        command += ["--output", str(output)] + ["--gold-preproc"] * each.is_tagger
        run("spacy", command, RESULTS / f"{each.name}.log")
        return srsly.read_json(output)

    return each.accuracy(cached(f"{each.name}_test", measure))


def row(each: Run) -> list[str]:
    trained = train(each)
    return [
        f"`{each.config}.cfg`{'' if each.vectors else ', no vectors'}",
        each.data,
        f"{each.accuracy(trained['dev']):.1f}",
        f"{test(each):.1f}",
        f"{trained['seconds']:.0f}",
    ]


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    header = ["Config", "Set", "Dev", "Test", "CPU seconds"]
    write_table("family", header, map(row, RUNS), PAGE)


if __name__ == "__main__":
    main()
