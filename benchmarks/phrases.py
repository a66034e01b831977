"""The `phrases` workflow's pipeline on SST, from raw text to a label, beside MiniLM.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.phrases
"""

from functools import partial
from pathlib import Path
from statistics import mean

import spacy
from spacy.language import Language

from . import parser
from .contenders import MINILM
from .report import write_table
from .runs import VECTORS, Scores, cached, corpus, train_config
from .sets import read_docs
from .timing import piping, rates

PAGE = Path("docs/trees.md")
CONFIG = "configs/textcat_treelstm_constituents.cfg"
SETS = ("sst5", "sst2")
TIMED_SET = "sst2"


def load(name: str, *, phrases: bool) -> Language:
    parser.train()
    folder, data = Path("training", f"{name}_parsed"), corpus(name, "dev").parent
    options = "--paths.vectors", VECTORS, "--paths.parser", str(parser.PARSER)
    cached(folder.name, lambda: train_config(CONFIG, data, folder, *options))
    config = {"components.neural_textcat.phrases": phrases}
    return spacy.load(folder / "model-best", config=config)


def test(name: str) -> Scores:
    golds = read_docs(name, "test")
    answers = piping(load(name, phrases=False))([doc.text for doc in golds])
    return {"test": mean(d.cats[x] for d, x in zip(golds, answers, strict=True))}


def speeds() -> Scores:
    MINILM.train()
    labellers = {
        "A label for the text": piping(load(TIMED_SET, phrases=False)),
        "And for each phrase": piping(load(TIMED_SET, phrases=True)),
        MINILM.title: MINILM.load(gpu_id=-1),
    }
    dev, more = ([d.text for d in read_docs(TIMED_SET, s)] for s in ("dev", "test"))
    return rates(labellers, dev, more)


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    rows = []
    for name in SETS:
        accuracy = cached(f"{name}_parsed_test", partial(test, name))["test"]
        rows.append([f"Accuracy, {name}", f"{100 * accuracy:.1f}"])
    for title, rate in cached("parsed_speed", speeds).items():
        rows.append([f"{title}, texts a second", f"{rate:,.0f}"])
    write_table("parsed", ["Measure", "Result"], rows, PAGE)


if __name__ == "__main__":
    main()
