"""A toy treebank, and tiny parsers trained on it."""

import functools
import random
from pathlib import Path

import spacy
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from spacy_neuralcls.data.corpus import gold_input
from spacy_neuralcls.data.formats.treebank import read_treebank
from tests.support.pipelines import arch

KEY = "constituents"
NOUNS = ["bus", "driver", "stop", "ticket"]


def sentence(rng):
    def noun():
        return f"(NP (DT the) (NN {rng.choice(NOUNS)}))"

    subject = noun().replace("NP", "NP-SBJ")
    body = rng.choice(
        [
            f"{subject} (VP (VBD left))",
            f"{subject} (VP (VBD missed) {noun()})",
            f"{subject} (VP (VBD left) (PP (IN at) {noun()}))",
            f"(`` ``) {subject} ('' '') (VP (VBD left))",
            f"{subject} (PRN (-LRB- -LRB-) {noun()} (-RRB- -RRB-)) (VP (VBD left))",
            "",
        ]
    )
    return f"(ROOT (S {body} (. .)))" if body else "(ROOT (S (VP (VB Wait))))"


def brackets(count=48, seed=0):
    rng = random.Random(seed)
    return "\n".join(sentence(rng) for _ in range(count))


def sentiment_brackets(count=48, seed=0):
    """A phrase's class is that of its adjective, turned round by "not"."""
    rng = random.Random(seed)
    lines = []
    for _ in range(count):
        word, grade = rng.choice([("good", 2), ("fine", 2), ("bad", 0), ("dull", 0)])
        phrase = f"({grade} {word})"
        if rng.random() < 0.5:
            grade = 2 - grade
            phrase = f"({grade} (1 not) {phrase})"
        subject = f"(1 (1 the) (1 {rng.choice(NOUNS)}))"
        if rng.random() < 0.2:
            phrase, grade = "(1 here)", 1
        lines.append(f"({grade} {subject} ({grade} (1 is) {phrase}))")
    return "\n".join(lines)


def gold_docs(vocab, text):
    _, trees = read_treebank(Path(), [text], vocab, labels=None, report=lambda _: None)
    return [doc for _, _, doc in trees]


def examples(nlp, text=None):
    docs = gold_docs(nlp.vocab, text or brackets())
    return [Example(gold_input(doc, KEY, shapes=False), doc) for doc in docs]


def add_parser(nlp, tok2vec=None, *, version=1, **settings):
    if tok2vec is None:
        embed = arch("Embed", version, learned_width=16, rows=500, learn_rate_scale=1.0)
        encode = arch("BiLSTM", width=32)
        tok2vec = arch("Tok2Vec", version, embed=embed, encode=encode)
    model = arch("ChartParser", version, tok2vec=tok2vec, hidden_width=32)
    return nlp.add_pipe("constituency_parser", config={"model": model, **settings})


def train(nlp, data=None, steps=50, **kwargs):
    fix_random_seed(0)
    data = data or examples(nlp)
    nlp.initialize(lambda: data)
    optimizer = Adam(0.02)
    for step in range(steps):
        nlp.update(data[step % 2 :: 2] or data, sgd=optimizer, **kwargs)
    return nlp


@functools.cache
def parser(version=1):
    """A trained pipeline, shared between tests: do not change it."""
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    add_parser(nlp, version=version)
    return train(nlp)
