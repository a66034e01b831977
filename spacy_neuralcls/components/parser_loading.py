"""A callback that puts the shipped parser, or another, in a config's pipeline."""

from collections.abc import Callable
from functools import partial
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import registry

from .config_checks import check_source
from .parser.pipe import NAME as PARSER
from .parser.pretrained import LANG
from .parser.tokenization import create_copy_tokenizer

NAME = "spacy_neuralcls.load_parser.v1"
# The shipped parser's settings under a tree encoder. A sentence's cost grows with the
# square of its words, so one that is longer than most is parsed in pieces.
SHIPPED_SETTINGS = {"pretrained": True, "overwrite": False, "max_length": 80}


@registry.callbacks(NAME)
def create_load_parser(
    source: str | None = None, vectors: str | None = None
) -> Callable[[Language], Language]:
    """Make a callback for `[initialize.before_init]` that replaces the parser.

    spaCy's own `source` cannot be left out. Here, that gives the shipped parser.

    Args:
        source: A pipeline whose parser and tokenizer's rules to take.
        vectors: The config's vectors. Without any, those of `source` are loaded.
    """
    return partial(_load_parser, source, vectors)


def _load_parser(source: str | None, vectors: str | None, nlp: Language) -> Language:
    # All that can fail comes first: spaCy must find the component after an error.
    settings: dict[str, Any] = {"config": SHIPPED_SETTINGS}
    if source is not None or nlp.lang != LANG:
        check_source(nlp, source, PARSER, vectors)
        assert source is not None
        create_copy_tokenizer(source)(nlp)
        config = {"components": {PARSER: {"overwrite": False}}}
        trained = spacy.load(source, vocab=nlp.vocab, exclude=["vocab"], config=config)
        settings = {"source": trained}
    place, is_disabled = nlp.component_names.index(PARSER), PARSER in nlp.disabled
    nlp.remove_pipe(PARSER)
    nlp.add_pipe(PARSER, before=place, **settings)
    if is_disabled:
        nlp.disable_pipe(PARSER)
    return nlp
