"""Marking sentences by punctuation, for a parser that is alone in its pipeline."""

from typing import Any

import numpy as np
from spacy.attrs import ORTH, SENT_START
from spacy.pipeline import Sentencizer
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

from ...runtime.forms import is_blank

_STOPS = frozenset(map(get_string_id, Sentencizer.default_punct_chars))
_OPENERS = frozenset("\"'([{\u201c\u2018")


def mark_sentences(doc: Doc) -> None:
    """Begin a sentence at the first word after each full stop or its like.

    Unlike with spaCy's `sentencizer`, whitespace begins none, and an opening quote or
    bracket goes with the word that it is joined to.
    """
    marks: Any = np.full(len(doc), -1, np.int64)
    marks[0], word = 1, 0
    for i, key in enumerate(doc.to_array(ORTH).tolist()[:-1]):
        if key not in _STOPS or i < word:
            continue
        rest = doc[i + 1 :]
        word = first = next((token.i for token in rest if _is_word(token)), len(doc))
        if word < len(doc):
            while doc[first - 1].text_with_ws in _OPENERS:
                first -= 1
            marks[first] = 1
    doc.from_array([SENT_START], marks.view(np.uint64))


def _is_word(token: Token) -> bool:
    return not (token.is_punct or is_blank(token.text))
