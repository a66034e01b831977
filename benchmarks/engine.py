"""The default model beside fastText, from raw, unseen text to labels, and its costs.

Run it from the project's folder, on Linux, with nothing else running:
OMP_NUM_THREADS=1 python -m benchmarks.engine

It trains any model that `training/` lacks, and then takes under three CPU minutes.
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from typing import Any
from unittest import mock

import fasttext
import numpy as np
import spacy
from spacy.training import Example

import spacy_neuralcls
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.runtime.engine import KERNELS_VARIABLE, available_kernels
from spacy_neuralcls.runtime.model_file import Contents, read_model

from . import engine_costs, peers, sets
from .contenders import DEFAULT_ARCH, FASTTEXT, Ours
from .defaults import WHOLE
from .report import write_table
from .runs import Scores
from .timing import cpu_seconds

PAGE = Path("docs/speed.md")
NAMES = ("sst2", "banking77", "emotion7")
LONG, LONG_SET, LONG_WORDS = "500 words", "emotion7", 500
ROUNDS = 7
# Slow kernels get fewer rounds, and only every so many texts.
SLOW_ROUNDS, SLOW_STRIDES = {"portable": 2, "numpy": 1}, {"numpy": 20}
WARM_UP_TEXTS = 10_000
DEFAULT, UNCLEANED = "Default", "fastText, on text cleaned beforehand"
CALIBRATION_BINS = 10


def default_model(name: str, folder: Path) -> Path:
    """Save the model that `train` makes with no options, and return its file.

    `benchmarks.defaults` trains the same weights with a precision, and so with no exit.
    """
    run = Ours(DEFAULT_ARCH, name, makes_docs=True)
    run.train()
    nlp: Any = spacy.load(
        run.path, config={"components.neural_textcat.precision": None}
    )
    pipe = nlp.get_pipe("neural_textcat")
    dev = [
        Example.from_dict(
            nlp.make_doc(text), {"cats": {x: float(x == label) for x in pipe.labels}}
        )
        for text, label in sets.read(name, "dev")
    ]
    pipe.calibrate(dev)
    folder.mkdir()
    nlp.to_disk(folder / "model-best")
    return spacy_neuralcls.export(nlp, folder / "model.ncls")


def texts_of(name: str, *splits: str) -> list[str]:
    return [text for split in splits for text, _ in sets.read(name, split)]


def long_texts() -> list[str]:
    words = " ".join(texts_of(LONG_SET, "dev", "test")).split()
    starts = range(0, len(words) - LONG_WORDS, LONG_WORDS)
    return [" ".join(words[start : start + LONG_WORDS]) for start in starts]


def rates(name: str, contents: Contents, texts: list[str]) -> Scores:
    """Measure fastText's rate, and the median ratio of each route's to it.

    Each round loads our model anew, so it never meets a timed text twice.
    """
    warm_up = texts_of(name, "train")[:WARM_UP_TEXTS]
    best, *others = available_kernels()
    routes = {
        DEFAULT: (contents, best, warm_up),
        f"{DEFAULT}, just loaded": (contents, best, []),
        f"{DEFAULT}, no early exit": (
            replace(contents, early_exit=None),
            best,
            warm_up,
        ),
    } | {f"{DEFAULT}, {x} kernels": (contents, x, warm_up) for x in others}
    rival = FASTTEXT._replace(data=name)
    rival.train()
    peer = fasttext.load_model(str(rival.path / "model.bin"))
    cleaned = [*map(peers.clean, texts)]

    def peer_seconds() -> float:
        return cpu_seconds(lambda raw: peer.predict([*map(peers.clean, raw)]), texts)

    ratios: dict[str, list[float]] = {title: [] for title in (*routes, UNCLEANED)}
    peer_times = []
    for turn in range(ROUNDS):
        for title, (parts, kernels, known) in routes.items():
            if turn >= SLOW_ROUNDS.get(kernels, ROUNDS):
                continue
            with mock.patch.dict(os.environ, {KERNELS_VARIABLE: kernels}):
                predict = EngineModel(parts).predict
            stride = SLOW_STRIDES.get(kernels, 1)
            predict(known[::stride])
            before, seconds = peer_seconds(), cpu_seconds(predict, texts[::stride])
            peer_times.append((before + peer_seconds()) / 2)
            ratios[title].append(peer_times[-1] / (seconds * stride))
        ratios[UNCLEANED].append(peer_times[-1] / cpu_seconds(peer.predict, cleaned))
    rate = len(texts) / median(peer_times)
    return {"rate": rate, "ratios": {x: median(each) for x, each in ratios.items()}}


def exit_scores(name: str, contents: Contents) -> dict[str, float]:
    """Score the test set with the early exit and without it."""
    texts, labels = zip(*sets.read(name, "test"), strict=True)
    truth = np.array([*map(contents.readout.labels.index, labels)])
    whole = EngineModel(replace(contents, early_exit=None)).scores(texts)
    quick = EngineModel(contents).scores(texts)
    found = {"Texts that exit, %": 100 * (whole != quick).any(axis=1).mean()}
    for route, scores in {"without": whole, "with": quick}.items():
        is_right, confidences = scores.argmax(axis=1) == truth, scores.max(axis=1)
        bins = np.ceil(confidences * CALIBRATION_BINS).astype(int)
        gaps = np.bincount(bins, confidences - is_right)
        found |= {
            f"Accuracy {route}, %": 100 * is_right.mean(),
            f"Calibration error {route}, %": 100 * np.abs(gaps).sum() / len(texts),
            f"Log loss {route}": -np.log(scores[np.arange(len(texts)), truth]).mean(),
        }
    return found


def write_exits(found: dict[str, dict[str, float]]) -> None:
    share, *others = found[NAMES[0]]
    rows = []
    for title in (share, *sorted(others, key=lambda x: x.split()[0])):
        values = [each[title] for each in found.values()]
        digits = 0 if title == share else 2 if "%" in title else 3
        rows.append([title, *(f"{x:.{digits}f}" for x in (*values, mean(values)))])
    write_table("early-exit", ["", *found, "Mean"], rows, PAGE)


def write_rates(found: dict[str, Scores], accuracies: dict[str, float]) -> None:
    runs = found.values()
    rows = [["fastText, texts a second", *(f"{run['rate']:,.0f}" for run in runs)]]
    for title in found[LONG]["ratios"]:
        rows.append([title, *(f"{run['ratios'][title]:.2f}" for run in runs)])
    write_table("engine", ["", *found], rows, PAGE)
    theirs, ours = [FASTTEXT.title], [DEFAULT]
    for name in NAMES:
        rate, ratio = found[name]["rate"], found[name]["ratios"][DEFAULT]
        accuracy = FASTTEXT._replace(data=name).accuracy()
        theirs.append(f"{round(rate, -3):,.0f}/s, {accuracy:.1%}")
        ours.append(f"{round(rate * ratio, -3):,.0f}/s, {accuracies[name]:.1f}%")
    write_table("engine", ["", *NAMES], [theirs, ours], Path("README.md"))


def main(folder: Path) -> None:
    files = {name: default_model(name, folder / name) for name in WHOLE}
    models = {name: read_model(path) for name, path in files.items()}
    exits = {name: exit_scores(name, model) for name, model in models.items()}
    write_exits(exits)
    found = {name: rates(name, models[name], texts_of(name, "test")) for name in NAMES}
    found[LONG] = rates(LONG_SET, models[LONG_SET], long_texts())
    write_rates(found, {name: exits[name]["Accuracy with, %"] for name in NAMES})
    columns = [
        engine_costs.measure(
            files[x], *(texts_of(x, y) for y in ("train", "dev", "test"))
        )
        for x in NAMES
    ]
    rows = [[title, *(column[title] for column in columns)] for title in columns[0]]
    write_table("engine-costs", [DEFAULT, *NAMES], rows, PAGE)
    growth = engine_costs.growth_with_docs(texts_of("sst2", "dev")).items()
    rows = [[title, f"{ratio:.1f}"] for title, ratio in growth]
    write_table("growth", ["", "Time for ten times the length"], rows, PAGE)
    rows = [[title, f"{x:.0%}"] for title, x in engine_costs.shares_of_peak().items()]
    write_table("engine-peak", ["AVX2", "Share of the peak"], rows, PAGE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
