"""What the speed benchmark compares: how each is trained on sst2, and loaded."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from . import peers
from .runs import RESULTS, VECTORS, Scores, cached, corpus, run, train_config
from .timing import Labeller, piping

DATA = "sst2"
BLANK = "Blank pipeline"
ENCODERS = {
    "mlp": "MLP",
    "cnn": "CNN",
    "features": "CNN with Features",
    "bilstm": "BiLSTM",
    "rnn": "GRU",
    "charcnn": "BiLSTM with CharCNN",
    "transformer": "Transformer",
    "treelstm": "TreeLSTM",
    "recursive": "Recursive",
}


class Contender(NamedTuple):
    """A slow one is timed on only one text in `thinning`."""

    name: str
    fit: Callable[[Path], Scores]
    load: Callable[[Path], Labeller]
    ours: bool = True
    thinning: int = 1

    @property
    def folder(self) -> Path:
        return Path("training", f"{DATA}_{self.name}")

    def train(self) -> Scores:
        self.folder.mkdir(parents=True, exist_ok=True)
        return cached(self.folder.name, lambda: self.fit(self.folder))


def _config(path: str, *options: str) -> Callable[[Path], Scores]:
    return lambda to: train_config(path, corpus(DATA, "train").parent, to, *options)


def _default(folder: Path) -> Scores:
    command = ["train", str(corpus(DATA, "train")), "--dev", str(corpus(DATA, "dev"))]
    command += ["--vectors", VECTORS, "--output", str(folder), "--force"]
    cost = run("spacy_neuralcls", command, RESULTS / f"{folder.name}.log")
    # It saves only at the end.
    return cost | {"seconds_to_best": cost["seconds"]}


def _peer(fit: Callable[..., Scores], folder: Path) -> Scores:
    from .sets import prepare, read

    prepare(DATA, None)
    return fit(read(DATA, "train"), read(DATA, "dev"), folder)


def _pipeline(folder: Path | None) -> Labeller:
    import spacy

    return piping(spacy.load(folder / "model-best") if folder else spacy.blank("en"))


def _predictor(folder: Path) -> Labeller:
    from spacy_neuralcls.prediction.predictor import Predictor

    predict = Predictor(folder).predict
    return lambda texts: [answer.labels[0] for answer in predict(texts)]


def _encoder(name: str, load: Callable[[Path], Labeller] = _pipeline) -> Contender:
    fit = _config(f"configs/textcat_{name}.cfg", "--paths.vectors", VECTORS)
    return Contender(f"textcat_{name}", fit, load)


def _stock(name: str) -> Contender:
    return Contender(name, _config(f"benchmarks/{name}.cfg"), _pipeline, ours=False)


def _other(name: str, fit: Callable, load: Callable, thinning: int = 1) -> Contender:
    return Contender(name, partial(_peer, fit), load, ours=False, thinning=thinning)


CONTENDERS = {
    BLANK: Contender("blank", lambda _: {}, lambda _: _pipeline(None), ours=False),
    "Perceptron": Contender(
        "textcat_perceptron", _config("configs/textcat_perceptron.cfg"), _pipeline
    ),
    **{title: _encoder(name) for name, title in ENCODERS.items()},
    "`neuralcls train`": Contender("default", _default, _pipeline),
    "MLP, no Docs": _encoder("mlp", _predictor),
    "CNN, no Docs": _encoder("cnn", _predictor),
    "fastText": _other("fasttext", peers.train_fasttext, peers.load_fasttext),
    "TF-IDF SVM": _other("svm", peers.train_svm, peers.load_svm),
    "spaCy's bag of words": _stock("stock_bow"),
    "spaCy's ensemble": _stock("stock_textcat"),
    "MiniLM": _other("minilm", peers.train_minilm, peers.load_transformer, 5),
    "DistilBERT": _other(
        "distilbert", peers.fetch_distilbert, peers.load_transformer, 10
    ),
}
