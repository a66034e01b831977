"""The English parser that ships: its scores, size and speed beside spaCy's parser.

From the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.parser NLTK_DATA
"""

from pathlib import Path

import spacy
import typer
from spacy.language import Language

from spacy_neuralcls.components.parser.pipe import NAME
from spacy_neuralcls.components.parser.pretrained import WEIGHTS
from spacy_neuralcls.messages import silent
from spacy_neuralcls.workflows.evaluate import evaluate

from .report import write_table
from .runs import Scores, corpus
from .sets import read_docs
from .timing import piping, rates

PAGE = Path("docs/parser.md")
PEER = "en_core_web_sm"


def shipped() -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME, config={"pretrained": True})
    return nlp


def bracket_f(trees: Path | list[Path]) -> str:
    scores = evaluate(shipped(), trees, report=silent).scores
    return f"{100 * scores['bracket_f']:.1f}"


def speeds() -> Scores:
    peer = spacy.load(PEER, enable=["tok2vec", "parser"])
    # The test set alone is so short that one garbage collection would decide.
    dev, more = ([doc.text for doc in read_docs("gum", s)] for s in ("dev", "train"))
    return rates({"ours": piping(shipped()), "peer": piping(peer)}, dev, more[::2])


def main(nltk_data: Path) -> None:
    """NLTK_DATA has the sample of the Penn Treebank."""
    speed = speeds()
    penn = sorted(nltk_data.glob("corpora/treebank/combined/*.mrg"))
    dev, test = (corpus("gum-open", split) for split in ("dev", "test"))
    rows = [
        ("Bracket F on GUM's whole test set", bracket_f(test)),
        ("On the dev trees of the eleven genres that it did not learn", bracket_f(dev)),
        ("On NLTK's sample of the Penn Treebank", bracket_f(penn)),
        ("Megabytes, beside the base", f"{WEIGHTS.stat().st_size / 1e6:.1f}"),
        ("Sentences a second, from raw text", f"{speed['ours']:,.0f}"),
        (f"The same for `{PEER}`'s `tok2vec` and `parser`", f"{speed['peer']:,.0f}"),
    ]
    write_table("parser", ["Measure", "Result"], rows, PAGE)


if __name__ == "__main__":
    typer.run(main)
