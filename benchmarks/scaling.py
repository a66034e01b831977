"""More workers and a smaller model.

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

PAGE = Path("docs/speed.md")
PARTS, PART_ROWS = 24, 10_000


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
    for write in (write_workers, write_shrunk):
        write()
