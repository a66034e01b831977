"""Saves a language model's embeddings as its pipeline's word vectors."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.util import registry
from spacy.vectors import Vectors

from .pipe import NeuralLM
from .words import FIRST_WORD

NAME = "spacy_neuralcls.export_embeddings.v1"
VECTORS_NAME = "neural_lm.vectors"


@registry.callbacks(NAME)
def create_export_embeddings(
    component: str = "neural_lm",
) -> Callable[[Language], Language]:
    """Make a callback for `[training.before_to_disk]` that sets the vectors."""
    return partial(_export, component)


def _export(component: str, nlp: Language) -> Language:
    pipe = dict(nlp.components).get(component)
    if not isinstance(pipe, NeuralLM):
        raise ValueError(f"{NAME}: there is no neural_lm called '{component}'.")
    if len(nlp.vocab.vectors) and nlp.vocab.vectors.name != VECTORS_NAME:
        raise ValueError(
            f"{NAME} would replace the pipeline's vectors. Remove either "
            "[training.before_to_disk] or [initialize] vectors."
        )
    table: Any = pipe.model.get_param("E")[FIRST_WORD:]
    nlp.vocab.vectors = Vectors(
        strings=nlp.vocab.strings,
        # What all words have in common would make any two look alike.
        data=table - table.mean(axis=0),
        keys=[nlp.vocab.strings.add(word.lower()) for word in pipe.words],
        name=VECTORS_NAME,
    )
    for row, word in enumerate(pipe.words):
        nlp.vocab.vectors.add(nlp.vocab.strings.add(word), row=row)
    return nlp
