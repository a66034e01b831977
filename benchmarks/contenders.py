"""What the speed benchmarks compare: how each model is trained, scored and loaded.

Each reads the same run as every other table that shows it. Whatever imports spaCy, and
with it torch, is imported where it is used, so that it adds to no other's memory.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import spacy_neuralcls

from . import peers
from .config_runs import ConfigRun
from .runs import Scores, cached, model_path
from .timing import Labeller, piping

DATA = "sst2"
DEFAULT_ARCH = "bilstm"
OTHER_ARCHS = (
    "cnn",
    "mlp",
    "perceptron",
    "features",
    "rnn",
    "charcnn",
    "transformer",
    "treelstm",
    "recursive",
)


class Ours(NamedTuple):
    """A model of `neuralcls train`, by its fastest route or else through `nlp.pipe`."""

    arch: str
    data: str = DATA
    makes_docs: bool = False

    @property
    def title(self) -> str:
        name = "Default" if self.arch == DEFAULT_ARCH else f"`{self.arch}`"
        return f"{name}, through `nlp.pipe`" if self.makes_docs else name

    @property
    def path(self) -> Path:
        """The model's file if it has one and uses it, and otherwise its pipeline."""
        file = self._folder / "model.ncls"
        uses_file = file.exists() and not self.makes_docs
        return file if uses_file else self._folder / "model-best"

    def train(self) -> Scores:
        from . import defaults, sets

        sets.prepare(self.data, None)
        flags = () if self.arch == DEFAULT_ARCH else ("--arch", self.arch)
        return defaults.measure(self.data, self._model, flags)

    def accuracy(self) -> float:
        return self.train()["cats_accuracy"]

    def load(self, gpu_id: int) -> Labeller:
        if self.makes_docs or gpu_id >= 0:
            return _load_pipeline(self._folder / "model-best")
        return spacy_neuralcls.load(self.path).predict

    @property
    def _model(self) -> str:
        """Its name in `benchmarks.defaults`."""
        return "default" if self.arch == DEFAULT_ARCH else self.arch

    @property
    def _folder(self) -> Path:
        return model_path(self.data, self._model)


class Stock(NamedTuple):
    """One of spaCy's own models."""

    title: str
    run: ConfigRun

    @property
    def path(self) -> Path:
        return self.run.folder / "model-best"

    def train(self) -> Scores:
        return self.run.train()

    def accuracy(self) -> float:
        return self.run.test_accuracy()

    def load(self, gpu_id: int) -> Labeller:
        return _load_pipeline(self.path)


class Peer(NamedTuple):
    """Another library's model."""

    title: str
    name: str
    fit: Callable[[peers.Rows, peers.Rows, Path], Scores]
    read: Callable[[Path], Labeller]
    data: str = DATA

    @property
    def path(self) -> Path:
        return Path("training", f"{self.data}_{self.name}")

    def train(self) -> Scores:
        def fit() -> Scores:
            self.path.mkdir(parents=True, exist_ok=True)
            return self.fit(self._rows("train"), self._rows("dev"), self.path)

        return cached(self.path.name, fit)

    def accuracy(self) -> float:
        def score() -> Scores:
            self.train()
            return {"test": peers.accuracy(self.read(self.path), self._rows("test"))}

        return cached(f"{self.path.name}_test", score)["test"]

    def load(self, gpu_id: int) -> Labeller:
        return self.read(self.path)

    def _rows(self, split: str) -> peers.Rows:
        from . import sets

        sets.prepare(self.data, None)
        return sets.read(self.data, split)


def _load_pipeline(folder: Path) -> Labeller:
    import spacy

    return piping(spacy.load(folder))


Contender = Ours | Stock | Peer

DEFAULT = Ours(DEFAULT_ARCH)
FASTTEXT = Peer("fastText", "fasttext", peers.train_fasttext, peers.load_fasttext)
MINILM = Peer("MiniLM", "minilm", peers.train_minilm, peers.load_transformer)
DISTILBERT = Peer(
    "DistilBERT", "distilbert", peers.fetch_distilbert, peers.load_transformer
)
_ALL: list[Contender] = [
    DEFAULT,
    Ours(DEFAULT_ARCH, makes_docs=True),
    *map(Ours, OTHER_ARCHS),
    FASTTEXT,
    Peer("TF-IDF and a linear SVM", "svm", peers.train_svm, peers.load_svm),
    Stock("spaCy's bag of words", ConfigRun("stock_bow", DATA)),
    Stock("spaCy's default", ConfigRun("stock_textcat", DATA)),
    MINILM,
    DISTILBERT,
]
CONTENDERS = {contender.title: contender for contender in _ALL}
