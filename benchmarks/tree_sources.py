"""Each source of trees, as a copy of SST that has its trees."""

from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import DocBin

from . import parser
from .runs import corpus
from .sets import read_docs

GOLD = "gold"
SOURCES = {
    GOLD: "Gold",
    "parser": "`constituency_parser`",
    "dependencies": f"Projected from `{parser.PEER}`",
    "balanced": "Balanced",
    "left": "Left-branching",
    "right": "Right-branching",
}


def add_source(nlp: Language, source: str) -> Language:
    """Put what makes the trees at the start of `nlp`."""
    if source == "parser":
        parser.train()
        trained = spacy.load(parser.PARSER)
        nlp.add_pipe("constituency_parser", source=trained, first=True)
        nlp.add_pipe("sentencizer", first=True)
        return nlp
    nlp.add_pipe("tree_builder", config={"source": source}, first=True)
    if source == "dependencies":
        trained = spacy.load(parser.PEER)
        for name in ("parser", "tok2vec"):
            nlp.add_pipe(name, source=trained, first=True)
    return nlp


def with_trees(name: str, source: str, split: str) -> Path:
    """The split's labels, on the tokens and trees that `source` finds in its texts."""
    if source == GOLD:
        return corpus(name, split)
    path = Path("corpus", f"{name}_{source}", f"{split}.spacy")
    if not path.exists():
        golds, doc_bin = read_docs(name, split), DocBin(attrs=["ORTH"])
        nlp = add_source(spacy.blank("en"), source)
        for doc, gold in zip(nlp.pipe(g.text for g in golds), golds, strict=True):
            doc.cats = gold.cats
            doc_bin.add(doc)
        path.parent.mkdir(exist_ok=True)
        doc_bin.to_disk(path)
    return path
