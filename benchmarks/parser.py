"""The constituency parser on GUM: its scores, and its speed beside spaCy's parser.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.parser
"""

from pathlib import Path

import spacy
import srsly

from spacy_neuralcls.workflows.evaluate import evaluate

from .report import write_table
from .runs import RESULTS, VECTORS, Scores, cached, corpus, run
from .sets import read_docs
from .timing import piping, rates

PAGE = Path("docs/parser.md")
FOLDER = Path("training/gum_parser_bilstm")
PARSER = FOLDER / "model-best"
PEER = "en_core_web_sm"


def train() -> Scores:
    """`neuralcls train` with its defaults. Returns the time and the dev score."""

    def measure() -> Scores:
        command = ["train", str(corpus("gum", "train")), "--task", "parser"]
        command += ["--dev", str(corpus("gum", "dev")), "--vectors", VECTORS]
        command += ["--output", str(FOLDER), "--force"]
        cost = run("spacy_neuralcls", command, RESULTS / "parser_bilstm.log")
        meta = srsly.read_json(PARSER / "meta.json")
        return cost | {"dev": meta["performance"]["bracket_f"]}

    return cached("parser_bilstm", measure)


def speeds() -> Scores:
    pipelines = {
        "ours": spacy.load(PARSER),
        "peer": spacy.load(PEER, enable=["tok2vec", "parser"]),
    }
    # The test set alone is so short that one garbage collection would decide.
    dev, more = ([doc.text for doc in read_docs("gum", s)] for s in ("dev", "train"))
    return rates({name: piping(nlp) for name, nlp in pipelines.items()}, dev, more[::2])


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    trained = train()
    test = cached("parser_test", lambda: evaluate(PARSER, corpus("gum", "test")).scores)
    speed = cached("parser_speed", speeds)
    rows = [
        ("Bracket F on dev", f"{100 * trained['dev']:.1f}"),
        ("Bracket F on test", f"{100 * test['bracket_f']:.1f}"),
        ("Test trees that are exactly right", f"{test['bracket_exact']:.1%}"),
        (
            "CPU minutes to train",
            f"{trained['seconds'] / 60:.0f}",
        ),
        ("Sentences a second, from raw text", f"{speed['ours']:,.0f}"),
        (f"The same for `{PEER}`'s `tok2vec` and `parser`", f"{speed['peer']:,.0f}"),
    ]
    write_table("parser", ["Measure", "Result"], rows, PAGE)


if __name__ == "__main__":
    main()
