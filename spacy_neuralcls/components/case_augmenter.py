"""Training texts in lower or upper case, so that a tagger relies less on capitals."""

import random
from collections.abc import Callable, Iterator
from functools import partial

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

NAME = "spacy_neuralcls.case_augmenter.v1"


@registry.augmenters(NAME)
def create_case_augmenter(
    lower: float = 0.15, upper: float = 0.05
) -> Callable[[Language, Example], Iterator[Example]]:
    """Make an augmenter that recases texts, and keeps their tokens and references."""
    if not (lower >= 0 and upper >= 0 and lower + upper <= 1):
        raise ValueError(
            f"{NAME}: lower and upper must be shares that add up to at most 1, but "
            f"are {lower} and {upper}."
        )
    return partial(_augment, lower, upper)


def _augment(
    lower: float, upper: float, nlp: Language, example: Example
) -> Iterator[Example]:
    if (draw := random.random()) < lower + upper:
        example = _recase(example, str.lower if draw < lower else str.upper)
    yield example


def _recase(example: Example, change: Callable[[str], str]) -> Example:
    doc = example.predicted
    words = [change(token.text) for token in doc]
    # spaCy aligns the two Docs by their lower-case texts, and "ß" would become "ss".
    if "".join(words).lower() != "".join(token.text for token in doc).lower():
        return example
    spaces = [bool(token.whitespace_) for token in doc]
    return Example(Doc(doc.vocab, words, spaces), example.reference)
