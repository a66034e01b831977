"""Save a tiny pipeline of the int8 tagger, parser and TreeLSTM.

python -m tests.saved.record_trees tests/saved/PIPELINE
"""

import sys
from pathlib import Path

import spacy
import srsly

from spacy_neuralcls.components.tokenizer import LANGUAGE_TOKENIZER
from spacy_neuralcls.trees import format_tree, get_parse
from tests.support import pipelines, treebank
from tests.support.pipelines import arch

TEXTS = ["the bus (the stop) left .", "the driver missed the parcel .", "Wait"]


def build():
    tokenizer = {"@tokenizers": LANGUAGE_TOKENIZER}
    nlp = spacy.blank("xx", config={"nlp": {"tokenizer": tokenizer}})
    embed = arch("Embed", 2, width=8, learned_width=8, rows=100, learn_rate_scale=1.0)
    tok2vec = arch("Tok2Vec", 2, embed=embed, encode=arch("BiLSTM", width=16))
    treebank.add_parser(nlp, tok2vec, version=2)
    treebank.train(nlp)
    model = arch("Classifier", embed=embed, encode=arch("TreeLSTM", 2, width=6))
    textcat = nlp.add_pipe("textcat", config={"model": model})
    textcat.initialize(lambda: pipelines.examples(nlp))
    # It is saved muted.
    textcat.add_label("new")
    return nlp


def outputs(nlp):
    docs = list(nlp.pipe(TEXTS))
    trees = [format_tree(tree) for doc in docs for tree in get_parse(doc)]
    return {"trees": trees, "cats": [list(doc.cats.values()) for doc in docs]}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    build().to_disk(folder)
    srsly.write_json(folder / "outputs.json", outputs(spacy.load(folder)))
