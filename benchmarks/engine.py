"""The engine beside fastText, from raw, unseen text to labels.

Run it from the project's folder, on Linux, with nothing else running:
OMP_NUM_THREADS=1 python -m benchmarks.engine
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from unittest import mock

import fasttext

import spacy_neuralcls
from spacy_neuralcls.runtime.engine import KERNELS_VARIABLE, available_kernels

from . import engine_costs, peers, sets
from .contenders import DEFAULT_ARCH, FASTTEXT, Ours, Peer
from .report import write_table
from .runs import Scores, cached
from .timing import Labeller, cpu_seconds

PAGE = Path("docs/speed.md")
NAMES = ("sst2", "banking77", "emotion7")
LONG, LONG_SET, LONG_WORDS = "500 words", "emotion7", 500
ROUNDS = 15
SLOW_ROUNDS = {"portable": 3, "numpy": 1}
WARM_UP_TEXTS = 10_000
UNCLEANED = "fastText, on text cleaned beforehand"
ARCHS = (DEFAULT_ARCH, "cnn", "mlp")


def model_file(name: str, arch: str = DEFAULT_ARCH) -> Path:
    model = Ours(arch, name)
    model.train()
    return model.path


def texts_of(name: str, *splits: str) -> list[str]:
    return [text for split in splits for text, _ in sets.read(name, split)]


def long_texts() -> list[str]:
    words = " ".join(texts_of(LONG_SET, "dev", "test")).split()
    starts = range(0, len(words) - LONG_WORDS, LONG_WORDS)
    return [" ".join(words[start : start + LONG_WORDS]) for start in starts]


def _loader(path: Path, kernels: str, warm_up: Sequence[str]) -> Callable[[], Labeller]:
    def load() -> Labeller:
        with mock.patch.dict(os.environ, {KERNELS_VARIABLE: kernels}):
            predict = spacy_neuralcls.load(path).predict
        predict(warm_up)
        return predict

    return load


def measure(name: str, texts: list[str]) -> Scores:
    """Rates, and medians of ratios to fastText's rate just before and after.

    Each round loads our models anew, so they never meet a timed text twice.
    """
    warm_up = texts_of(name, "train")[:WARM_UP_TEXTS]
    best, *others = available_kernels()
    loaders, rounds = {}, {}
    for arch in ARCHS:
        title, path = Ours(arch).title, model_file(name, arch)
        loaders[title] = _loader(path, best, warm_up)
        loaders[f"{title}, just loaded"] = _loader(path, best, [])
    for kernels in others:
        title = f"{Ours(DEFAULT_ARCH).title}, {kernels} kernels"
        loaders[title] = _loader(model_file(name), kernels, warm_up)
        rounds[title] = SLOW_ROUNDS.get(kernels, ROUNDS)
    rival = FASTTEXT._replace(data=name)
    rival.train()
    peer = fasttext.load_model(str(rival.path / "model.bin"))
    cleaned = [*map(peers.clean, texts)]
    loaders[UNCLEANED] = lambda: lambda _: peer.predict(cleaned)

    def peer_seconds() -> float:
        return cpu_seconds(lambda raw: peer.predict([*map(peers.clean, raw)]), texts)

    ratios: dict[str, list[float]] = {title: [] for title in loaders}
    peer_times = []
    for turn in range(ROUNDS):
        for title, load in loaders.items():
            if turn >= rounds.get(title, ROUNDS):
                continue
            label = load()
            before, seconds = peer_seconds(), cpu_seconds(label, texts)
            peer_times.append((before + peer_seconds()) / 2)
            ratios[title].append(peer_times[-1] / seconds)
    rate = len(texts) / median(peer_times)
    return {"rate": rate, "ratios": {x: median(each) for x, each in ratios.items()}}


def write_rates(found: dict[str, Scores]) -> None:
    runs = found.values()
    rows = [["fastText, texts a second", *(f"{run['rate']:,.0f}" for run in runs)]]
    for title in found[LONG]["ratios"]:
        rows.append([title, *(f"{run['ratios'][title]:.2f}" for run in runs)])
    write_table("engine", ["", *found], rows, PAGE)

    def cell(name: str, model: Ours | Peer) -> str:
        rate = found[name]["rate"] * found[name]["ratios"].get(model.title, 1)
        return f"{round(rate, -3):,.0f}/s, {model._replace(data=name).accuracy():.1%}"

    models: list[Ours | Peer] = [FASTTEXT, *map(Ours, ARCHS)]
    rows = [[x.title, *(cell(name, x) for name in NAMES)] for x in models]
    write_table("engine", ["", *NAMES], rows, Path("README.md"))


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for name in NAMES:
        sets.prepare(name, None)
    found = {
        name: cached(f"engine_{name}", lambda x=name: measure(x, texts_of(x, "test")))  # type: ignore[misc]
        for name in NAMES
    }
    found[LONG] = cached("engine_long", lambda: measure(LONG_SET, long_texts()))
    write_rates(found)
    columns = [
        cached(
            f"engine_costs_{name}",
            lambda x=name: engine_costs.measure(  # type: ignore[misc]
                model_file(x), texts_of(x, "train"), texts_of(x, "test")
            ),
        )
        for name in NAMES
    ]
    rows = [[title, *(column[title] for column in columns)] for title in columns[0]]
    write_table("engine-costs", [Ours(DEFAULT_ARCH).title, *NAMES], rows, PAGE)
    peak = cached("engine_peak", engine_costs.shares_of_peak)
    rows = [[title, f"{share:.0%}"] for title, share in peak.items()]
    write_table("engine-peak", ["AVX2", "Share of the peak"], rows, PAGE)


if __name__ == "__main__":
    main()
