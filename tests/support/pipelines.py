"""Tiny pipelines and data for the tests of the architectures."""

import random

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

# A new encoder joins the whole contract with one row here.
ENCODERS = {
    "MLP": {"width": 17},
    "CNN": {"width": 17, "filter_widths": [3, 4, 5]},
    "BiLSTM": {"width": 17},
    "TreeLSTM": {"width": 17},
    "Recursive": {"width": 17},
    "RNN": {"width": 17, "pooling": "attention"},
    "Transformer": {"width": 18, "heads": 3, "depth": 1, "window_size": 8},
    # These two go beside the usual embedding and encoder, and this is an MLP's row.
    "CharCNN": {"width": 17},
    "Features": {"width": 17},
}
TEXT_ONLY = ("Features",)
TREE_ENCODERS = ("TreeLSTM", "Recursive")

LANG = "en"
CUES = {"parcel": "delivery", "invoice": "billing", "password": "account"}
FILLERS = ["my", "the", "late", "again", "please", "help", "today", "new"]


def arch(name, version=1, **settings):
    return {"@architectures": f"spacy_neuralcls.{name}.v{version}", **settings}


def network(kind, encoder, *, embed=None, encode=None, **settings):
    if kind == "Tok2Vec" and encoder in TEXT_ONLY:
        pytest.skip(f"{encoder} has no state for a token")
    embed = embed or arch("Embed", learned_width=16, rows=500, learn_rate_scale=1.0)
    name = "MLP" if encoder in ("CharCNN", "Features") else encoder
    encode = arch(name, **ENCODERS[encoder] | (encode or {}))
    if encoder == "CharCNN":
        embed = arch(encoder, beside=embed, width=4, char_width=4, rows=128)
    elif encoder == "Features":
        encode = arch(encoder, beside=encode)
    return arch(kind, embed=embed, encode=encode, **settings)


def head(factory, tok2vec):
    """The stock model of a tagger or an entity recogniser, over `tok2vec`."""
    if factory == "tagger":
        return {"@architectures": "spacy.Tagger.v2", "tok2vec": tok2vec}
    return {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "ner",
        "extra_state_tokens": False,
        "hidden_width": 16,
        "maxout_pieces": 2,
        "use_upper": True,
        "tok2vec": tok2vec,
    }


def blank(encoder):
    fix_random_seed(0)
    nlp = spacy.blank(LANG)
    if encoder in TREE_ENCODERS:
        nlp.add_pipe("tree_builder")
    return nlp


def pipeline(encoder, factory="textcat", **settings):
    nlp = blank(encoder)
    if "textcat" in factory:
        model = network("Classifier", encoder, **settings)
    else:
        model = head(factory, network("Tok2Vec", encoder, **settings))
    nlp.add_pipe(factory, config={"model": model})
    return nlp


def gold_docs(vocab, count=24, *, seed=0, cues=CUES, multi_label=False):
    """Texts whose labels, tags and entities follow from their cue words."""
    rng = random.Random(seed)
    docs = []
    for i in range(count):
        present = [list(cues)[i % len(cues)]]
        if multi_label:
            present = rng.sample(list(cues), i % 3)
        words = rng.choices(FILLERS, k=rng.randint(1, 4)) + present
        rng.shuffle(words)
        doc = Doc(vocab, words, tags=[cues.get(word, "other") for word in words])
        doc.cats = {label: float(cue in present) for cue, label in cues.items()}
        doc.ents = [Span(doc, t.i, t.i + 1, t.tag_) for t in doc if t.text in cues]
        docs.append(doc)
    return docs


def examples(nlp, *args, **kwargs):
    docs = gold_docs(nlp.vocab, *args, **kwargs)
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def labelled(nlp, texts, label="billing"):
    cats = {name: float(name == label) for name in CUES.values()}
    return [Example.from_dict(nlp.make_doc(text), {"cats": cats}) for text in texts]


def write_corpus(path, **kwargs):
    DocBin(docs=gold_docs(spacy.blank("xx").vocab, **kwargs)).to_disk(path)
    return path


def update(nlp, data, steps=1, *, optimizer=None, drop=0.0):
    optimizer = optimizer or Adam(0.03)
    for _ in range(steps):
        losses = nlp.update(data, sgd=optimizer, drop=drop, annotates=["tree_builder"])
        optimizer.step_schedules()
    return losses


def trained(nlp, steps=30, *, data=None, **kwargs):
    data = data or examples(nlp)
    nlp.initialize(lambda: data)
    update(nlp, data, steps, **kwargs)
    return nlp


def scores(nlp, texts, **kwargs):
    return np.array([list(doc.cats.values()) for doc in nlp.pipe(texts, **kwargs)])


def neural(encoder="MLP", *, name="neural_textcat", nlp=None, **settings):
    """A pipeline that ends in a tiny `neural_textcat`, and that component."""
    nlp = nlp or blank(encoder)
    config = {"model": network("Classifier", encoder), **settings}
    return nlp, nlp.add_pipe("neural_textcat", name, config=config)


def annotated(nlp, rows):
    """Examples from (text, cats), with trees if the pipeline builds them."""
    docs = [nlp.make_doc(text) for text, _ in rows]
    if "tree_builder" in nlp.pipe_names:
        docs = map(nlp.get_pipe("tree_builder"), docs)
    return [
        Example.from_dict(doc, {"cats": cats})
        for doc, (_, cats) in zip(docs, rows, strict=True)
    ]
