"""Parse sentences with the teacher, for the English parser to learn from."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc

from spacy_neuralcls.trees import Tree, format_tree, get_parse
from spacy_neuralcls.trees.escapes import plain_word

from . import transformer_states  # noqa: F401 (it registers the teacher's layer)

# GUM and spaCy split `well-known`, but other treebanks and tokenizers keep it whole.
HYPHENATED = re.compile(r"\w+(-\w+)+")
WHOLE_SHARE = 0.3
# People often type with no capitals.
LOWER_SHARE = 0.1
# The transformer pads less when it has many sentences to sort by length.
BATCH_TEXTS = 2000


def make_docs(nlp: Language, texts: Iterable[str]) -> Iterator[Doc]:
    """Tokenize each sentence, and keep the hyphenated words of some whole."""
    rng = random.Random(0)
    for doc in map(nlp.make_doc, texts):
        if rng.random() < WHOLE_SHARE:
            with doc.retokenize() as retokenizer:
                for match in HYPHENATED.finditer(doc.text):
                    if (span := doc.char_span(*match.span())) is not None:
                        retokenizer.merge(span)
        yield Doc(nlp.vocab, [plain_word(token.text) for token in doc])


def vary_case(trees: Iterable[Tree]) -> Iterator[Tree]:
    """Put some of the sentences in lower case, now that the teacher has read them."""
    rng = random.Random(0)
    for tree in trees:
        is_lower = rng.random() < LOWER_SHARE
        yield replace(tree, words=(*map(str.lower, tree.words),)) if is_lower else tree


def main(teacher: Path, texts: Path, output: Path) -> None:
    """Write the tree of each line of TEXTS to OUTPUT, in brackets."""
    nlp = spacy.load(teacher)
    docs = make_docs(nlp, texts.read_text("utf-8").splitlines())
    trees = (get_parse(doc)[0] for doc in nlp.pipe(docs, batch_size=BATCH_TEXTS))
    output.write_text("\n".join(map(format_tree, vary_case(trees))), "utf-8")


if __name__ == "__main__":
    typer.run(main)
