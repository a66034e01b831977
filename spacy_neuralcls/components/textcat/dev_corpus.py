"""Telling the dev corpus of a training run from any other data that is scored."""

from collections.abc import Iterable

from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names


def dev_fingerprint(nlp: Language) -> int | None:
    config = nlp.config.interpolate()
    try:
        (corpus,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
    except ValueError:
        # Outside `spacy train`, the config names no dev data.
        return None
    return fingerprint(corpus(nlp))


def fingerprint(examples: Iterable[Example]) -> int:
    return hash(tuple(sorted(hash(example.text) for example in examples)))
