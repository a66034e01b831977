"""The tagger of `neuralcls train` on EWT: its accuracy, and its speed beside spaCy's.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.tagger
"""

from pathlib import Path

import spacy
import srsly

from spacy_neuralcls.workflows.evaluate import evaluate

from .parser import PEER
from .report import write_table
from .runs import RESULTS, Scores, cached, corpus, run
from .sets import read_docs
from .timing import piping, rates

FOLDER = Path("training/ewt_default")
TAGGER = FOLDER / "model-best"


def train() -> Scores:
    command = ["train", str(corpus("ewt", "train")), "--dev", str(corpus("ewt", "dev"))]
    command += ["--output", str(FOLDER), "--force"]
    cost = run("spacy_neuralcls", command, RESULTS / "tagger.log")
    return cost | {
        "dev": srsly.read_json(TAGGER / "meta.json")["performance"]["tag_acc"]
    }


def speeds() -> Scores:
    pipelines = {
        "ours": spacy.load(TAGGER),
        "peer": spacy.load(PEER, enable=["tok2vec", "tagger"]),
    }
    dev, test = ([doc.text for doc in read_docs("ewt", s)] for s in ("dev", "test"))
    return rates({name: piping(nlp) for name, nlp in pipelines.items()}, dev, test)


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    trained = cached("tagger", train)
    test = cached("tagger_test", lambda: evaluate(TAGGER, corpus("ewt", "test")).scores)
    speed = cached("tagger_speed", speeds)
    rows = [
        ("Accuracy on dev", f"{100 * trained['dev']:.1f}"),
        ("Accuracy on test", f"{100 * test['tag_acc']:.1f}"),
        ("CPU minutes to train", f"{trained['seconds'] / 60:.0f}"),
        ("Sentences a second, from raw text", f"{speed['ours']:,.0f}"),
        (f"The same for `{PEER}`'s `tok2vec` and `tagger`", f"{speed['peer']:,.0f}"),
    ]
    write_table("tagger", ["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
