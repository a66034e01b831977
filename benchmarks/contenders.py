"""The models that the tables compare: how each is trained, loaded and scored."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import spacy

import spacy_neuralcls
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.models.location import folder_size
from spacy_neuralcls.runtime.model_file import read_model

from . import peers, sets
from .runs import Run, Scores, kept, run_module
from .timing import Labeller, piping


@dataclass(frozen=True)
class Contender:
    """A model that learns the set `data`."""

    data: str

    def train(self) -> Run:
        """Train it, unless that was done. The scores have the CPU `seconds`."""
        raise NotImplementedError

    def load(self) -> Labeller:
        """Load it anew, by its fastest route from raw text."""
        raise NotImplementedError

    def path(self) -> Path:
        """Give the file or folder that a user would deploy."""
        return self.train().folder

    def labels(self, texts: Sequence[str]) -> Sequence[str]:
        return self.load()(texts)

    def accuracy(self) -> float:
        return score(self).scores["accuracy"]

    def seconds(self) -> float:
        return self.train().scores["seconds"]

    def megabytes(self) -> float:
        path = self.path()
        return (folder_size(path) if path.is_dir() else path.stat().st_size) / 1e6


@dataclass(frozen=True)
class Ours(Contender):
    """What `neuralcls train`, or another `command`, makes with these `flags`."""

    flags: str = ""
    command: str = "train"
    early_exit: bool = True

    def train(self) -> Run:
        return run_neuralcls(self.data, self.command, self.flags)

    def path(self) -> Path:
        file = self.train().folder / "model" / "model.ncls"
        return file if file.exists() else file.with_name("model-best")

    def load(self) -> Labeller:
        if self.early_exit:
            return spacy_neuralcls.load(self.path()).predict
        return EngineModel(replace(read_model(self.path()), early_exit=None)).predict

    def labels(self, texts: Sequence[str]) -> Sequence[str]:
        return [answer.labels[0] for answer in self.load()(texts)]


@dataclass(frozen=True)
class Configured(Contender):
    """What `spacy train` makes of a `config`."""

    config: str

    def train(self) -> Run:
        return run_spacy(self.data, self.config)

    def path(self) -> Path:
        return self.train().folder / "model-best"

    def load(self) -> Labeller:
        return piping(spacy.load(self.path()))


@dataclass(frozen=True)
class Peer(Contender):
    """Another library's model, by its `name` in `peers.PEERS`."""

    name: str

    def train(self) -> Run:
        return fit_peer(self.data, self.name)

    def load(self) -> Labeller:
        return peers.PEERS[self.name].load(self.path())


@kept
def run_neuralcls(folder: Path, data: str, command: str, flags: str) -> Scores:
    """Run the command. A small set has no dev file, and phrases need the treebank."""
    source = (sets.corpus if "--phrases" in flags else sets.file)(data, "train")
    arguments = [command, source, "--output", folder / "model"]
    for flag in flags.split():
        arguments.append(flag)
        if flag == "--unlabelled":
            arguments.append(sets.file(data, "unlabelled"))
    if data in (*sets.WHOLE, *sets.LONG):
        arguments += ["--dev", sets.file(data, "dev")]
    return run_module(folder, "spacy_neuralcls", *arguments)


@kept
def run_spacy(folder: Path, data: str, config: str) -> Scores:
    paths = [f"--paths.{x}={sets.corpus(data, x)}" for x in ("train", "dev")]
    cost = run_module(folder, "spacy", "train", config, "--output", folder, *paths)
    shutil.rmtree(folder / "model-last")
    return cost


@kept
def fit_peer(folder: Path, data: str, name: str) -> Scores:
    train, dev = sets.read(data, "train"), sets.read(data, "dev")
    return peers.PEERS[name].fit(train, dev, folder)


@kept
def score(folder: Path, contender: Contender) -> Scores:
    test = sets.read(contender.data, "test")
    return {"accuracy": peers.accuracy(contender.labels, test)}
