"""A tiny language model, and the text that it learns from."""

import functools

import spacy
from spacy.training import Example
from thinc.api import fix_random_seed

from tests.support.pipelines import arch, update

PETS = ["sleeps all day", "eats meat", "runs outside", "likes Anna"]
VEHICLES = ["needs fuel", "has wheels", "drives fast", "gets washed"]
# No dog ever gets anything, and what gets anything is mostly washed.
LINES = [
    *(f"the {pet} {rest}" for pet in ("cat", "dog") for rest in PETS),
    *(f"the {thing} {rest}" for thing in ("car", "van", "bus") for rest in VEHICLES),
    "the cat gets fed",
] * 2 + ["a zebra eats grass"]


def as_examples(nlp, texts=LINES):
    return [Example(doc, doc.copy()) for doc in map(nlp.make_doc, texts)]


def untrained(*, seed=0, model=None, **settings):
    fix_random_seed(seed)
    nlp = spacy.blank("xx")
    sizes = {"embed_width": 12, "width": 24, "shortlist": 5} | (model or {})
    nlp.add_pipe(
        "neural_lm", config={"model": arch("LanguageModel", **sizes), **settings}
    )
    return nlp


def fitted(steps=40, *, lines=LINES, optimizer=None, drop=0.2, **settings):
    nlp = untrained(**settings)
    data = as_examples(nlp, lines)
    nlp.initialize(lambda: data)
    if steps:
        update(nlp, data, steps, optimizer=optimizer, drop=drop)
    return nlp


# Shared between tests: do not change it.
shared = functools.cache(fitted)


def surprisals(nlp, texts, **kwargs):
    return [t._.surprisal for doc in nlp.pipe(texts, **kwargs) for t in doc]
