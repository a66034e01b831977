"""The English parser that ships: its scores, size and rate beside spaCy's parser."""

from pathlib import Path

import spacy
from spacy.language import Language

from spacy_neuralcls import evaluate
from spacy_neuralcls.components.parser.pipe import NAME
from spacy_neuralcls.components.parser.pretrained import WEIGHTS
from spacy_neuralcls.messages import silent

from . import sets
from .report import percent, write_table
from .runs import Scores, kept
from .timing import rows_beside_spacy, time_beside_spacy


def shipped() -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME, config={"pretrained": True})
    return nlp


@kept
def score_parser(folder: Path) -> Scores:
    penn = sorted(sets.NLTK_CORPORA.glob("treebank/combined/*.mrg"))
    treebanks: dict[str, Path | list[Path]] = {
        "Bracket F on GUM's whole test set": sets.corpus("gum-open", "test"),
        "On dev, in the genres that it did not learn": sets.corpus("gum-open", "dev"),
        "On NLTK's sample of the Penn Treebank": penn,
    }
    return {
        title: evaluate(shipped(), trees, report=silent).scores["bracket_f"]
        for title, trees in treebanks.items()
    }


@kept
def time_parser(folder: Path) -> Scores:
    # The test set alone is so short that one garbage collection would decide.
    dev, more = ([x.text for x in sets.read_docs("gum", s)] for s in ("dev", "train"))
    return time_beside_spacy(shipped(), "parser", dev, more[::2])


def main() -> None:
    rows = [[title, percent(f)] for title, f in score_parser().scores.items()]
    rows.append(["Megabytes, beside the base", f"{WEIGHTS.stat().st_size / 1e6:.1f}"])
    rows += rows_beside_spacy(time_parser().scores)
    write_table("parser", ["", "English parser"], rows)
