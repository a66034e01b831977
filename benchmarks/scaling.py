"""More texts, longer texts, more workers and a smaller model.

Run it from the project's folder, with nothing else running:
OMP_NUM_THREADS=1 python -m benchmarks.scaling
"""

import random
import tempfile
import time
from pathlib import Path

import srsly

from spacy_neuralcls.workflows.predict_folder import predict_folder
from spacy_neuralcls.workflows.shrink import shrink

from .config_runs import ConfigRun
from .contenders import DATA, DEFAULT, Ours
from .report import write_table
from .runs import Scores, cached
from .sets import read_docs
from .timing import ROUNDS, cpu_seconds

PAGE = Path("docs/speed.md")
SCALED = ("rnn", "transformer", "treelstm")
# Texts and their words: a base, ten times the texts, and ten times the length.
SHAPES = ((10, 500), (100, 500), (10, 5000))
PARTS, PART_ROWS = 24, 10_000


def growth() -> Scores:
    words = " ".join(doc.text for doc in read_docs("sst2", "dev")).split()
    rng, found = random.Random(0), {}
    for run in map(Ours, SCALED):
        run.train()
        label, totals = run.load(gpu_id=-1), [0.0] * len(SHAPES)
        label([" ".join(words)])
        for _ in range(ROUNDS):
            for i, (count, length) in enumerate(SHAPES):
                texts = [" ".join(rng.choices(words, k=length)) for _ in range(count)]
                totals[i] += cpu_seconds(label, texts)
        found[run.title] = [total / totals[0] for total in totals[1:]]
    return found


def workers() -> Scores:
    """Seconds for the whole call, with the start of the cluster."""
    texts = [doc.text for doc in read_docs("sst2", "train")]
    model, rng, found = Ours("rnn"), random.Random(0), {}
    model.train()
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "in")).mkdir()
        for i in range(PARTS):
            rows = ({"text": text} for text in rng.choices(texts, k=PART_ROWS))
            srsly.write_jsonl(source / f"{i}.jsonl", rows)
        for count in (1, 2):
            start, output = time.perf_counter(), Path(folder, str(count))
            predict_folder(model.path, source, output, workers=count)
            found[str(count)] = time.perf_counter() - start
    return found


def shrunk(model: Path) -> Scores:
    output = Path("training", f"{model.parent.name}_small")
    return cached(output.name, lambda: shrink(model, output, force=True)._asdict())


def write_growth() -> None:
    found = cached("growth", growth).items()
    rows = [[title, *(f"{x:.1f}" for x in ratios)] for title, ratios in found]
    write_table(
        "growth", ["", "Ten times the texts", "Ten times the length"], rows, PAGE
    )


def write_workers() -> None:
    found = cached("workers", workers)
    rows = [[n, f"{s:.0f}", f"{found['1'] / s:.2f}"] for n, s in found.items()]
    write_table("workers", ["Workers", "Seconds", "Speed-up"], rows, PAGE)


def write_shrunk() -> None:
    DEFAULT.train()
    cnn = ConfigRun("textcat_cnn", DATA)
    models = {
        cnn.title: cnn.model(),
        DEFAULT.title: DEFAULT.path.with_name("model-best"),
    }
    rows = [
        [title, *(f"{n / 1e6:.1f} MB, {x:.1%}" for n, x in shrunk(model).values())]
        for title, model in models.items()
    ]
    write_table("shrink", ["", "Before", "After"], rows, PAGE)


if __name__ == "__main__":
    for write in (write_growth, write_workers, write_shrunk):
        write()
