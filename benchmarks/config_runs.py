"""A config trained by `spacy train`. Every table that shows one reads the same run."""

import json
from pathlib import Path
from typing import NamedTuple

from .runs import RESULTS, Scores, cached, corpus, run, train_config


class ConfigRun(NamedTuple):
    """`config` is in configs/ or, for one of spaCy's own models, in benchmarks/."""

    config: str
    data: str

    @property
    def name(self) -> str:
        return f"{self.data}_{self.config}"

    @property
    def folder(self) -> Path:
        return Path("training", self.name)

    @property
    def title(self) -> str:
        return f"`{self.config}.cfg`"

    @property
    def is_tagger(self) -> bool:
        return "tagger" in self.config

    @property
    def is_done(self) -> bool:
        return (RESULTS / f"{self.name}_test.json").exists()

    def train(self) -> Scores:
        """The cost of training, and the dev scores."""
        place = "benchmarks" if self.config.startswith("stock_") else "configs"
        path, options = f"{place}/{self.config}.cfg", []
        if self.is_tagger:
            for split in ("train", "dev"):
                options += [f"--corpora.{split}.gold_preproc", "true"]
        data = corpus(self.data, "train").parent
        return cached(
            self.name, lambda: train_config(path, data, self.folder, *options)
        )

    def model(self) -> Path:
        self.train()
        return self.folder / "model-best"

    def megabytes(self) -> float:
        return sum(path.stat().st_size for path in self.model().rglob("*")) / 1e6

    def dev_accuracy(self) -> float:
        return self._accuracy(self.train()["dev"])

    def test_accuracy(self) -> float:
        def evaluate() -> Scores:
            output = self.folder / "test.json"
            command = ["evaluate", str(self.model()), str(corpus(self.data, "test"))]
            command += ["--output", str(output)]
            if self.is_tagger:
                command.append("--gold-preproc")
            run("spacy", command, RESULTS / f"{self.name}.log")
            return json.loads(output.read_text("utf-8"))

        return self._accuracy(cached(f"{self.name}_test", evaluate))

    def _accuracy(self, scores: Scores) -> float:
        # With exclusive labels, micro-averaged F is accuracy.
        return scores["tag_acc" if self.is_tagger else "cats_micro_f"]
