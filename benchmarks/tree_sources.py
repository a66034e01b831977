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


def tree_pipeline(source: str) -> Language:
    nlp = spacy.blank("en")
    if source == "parser":
        parser.train()
        nlp.add_pipe("sentencizer")
        nlp.add_pipe("constituency_parser", source=spacy.load(parser.PARSER))
        return nlp
    if source == "dependencies":
        trained = spacy.load(parser.PEER)
        for name in ("tok2vec", "parser"):
            nlp.add_pipe(name, source=trained)
    nlp.add_pipe("tree_builder", config={"source": source})
    return nlp


def with_trees(name: str, source: str, split: str) -> Path:
    """The split's labels, on the tokens and trees that `source` finds in its texts."""
    if source == GOLD:
        return corpus(name, split)
    path = Path("corpus", f"{name}_{source}", f"{split}.spacy")
    if not path.exists():
        golds, doc_bin = read_docs(name, split), DocBin(attrs=["ORTH"])
        nlp = tree_pipeline(source)
        for doc, gold in zip(nlp.pipe(g.text for g in golds), golds, strict=True):
            doc.cats = gold.cats
            doc_bin.add(doc)
        path.parent.mkdir(exist_ok=True)
        doc_bin.to_disk(path)
    return path
