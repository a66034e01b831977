"""Static word vectors: each word is encoded alone, and then reduced by PCA."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from spacy.language import Language
from spacy.vectors import Vectors

from ...defaults import DEFAULT_WIDTH, DEFAULT_WORDS
from ...runtime.vocabulary import private_words
from .transformer import Transformer

# A rarer word has no vector, so a network learns what to do without one.
MIN_COUNT = 2
MAX_WORD_CHARS = 40


def add_vectors(
    nlp: Language,
    encoder: Transformer,
    texts: Iterable[str],
    *,
    width: int = DEFAULT_WIDTH,
    max_words: int = DEFAULT_WORDS,
    from_inputs: bool = False,
    progress: bool,
) -> None:
    """Give `nlp` vectors for the words that recur in `texts`, and the encoder's.

    `from_inputs` takes them from its first layer, and does not run it.
    """
    uncased = encoder.split(["The"]) == encoder.split(["the"])
    rows = [[x.text for x in nlp.make_doc(text) if not x.is_space] for text in texts]
    private = private_words(rows)
    counts = Counter(
        word.lower() if uncased else word
        for row in rows
        for word in row
        if len(word) <= MAX_WORD_CHARS and word.lower() not in private
    )
    recurring = [word for word, count in counts.most_common() if count >= MIN_COUNT]
    words = [*dict.fromkeys([*recurring, *whole_words(encoder)])][:max_words]
    if len(words) < 2:
        raise ValueError("There are too few words to make vectors of. Give more text.")
    if from_inputs:
        states = encoder.input_vectors(words)
    else:
        # Inside a sentence a word follows a space, which some tokenizers tell apart.
        spaced = [f" {word}" for word in words]
        states = encoder.predict(spaced, title="Making vectors" if progress else "")
    strings, data = nlp.vocab.strings, principal_components(states, width)
    vectors = Vectors(strings=strings, data=data, keys=[*map(strings.add, words)])
    # spaCy does not save a table's `attr`, so other spellings need keys of their own.
    for row, word in enumerate(words if uncased else ()):
        for spelling in (word.capitalize(), word.upper()):
            if (key := strings.add(spelling)) not in vectors:
                vectors.add(key, row=row)
    nlp.vocab.vectors = vectors


def whole_words(encoder: Transformer) -> list[str]:
    """List the word pieces that are words by themselves, in the tokenizer's order."""
    tokenizer = encoder.tokenizer
    ids = sorted(set(tokenizer.get_vocab().values()) - set(tokenizer.all_special_ids))
    words = [word.strip() for word in tokenizer.batch_decode([[i] for i in ids])]
    again = tokenizer([f" {word}" for word in words], add_special_tokens=False)
    pairs = zip(ids, words, again["input_ids"], strict=True)
    return [word for i, word, pieces in pairs if word and pieces == [i]]


def principal_components(states: np.ndarray, width: int) -> np.ndarray:
    """Project the rows onto at most `width` of their main axes."""
    centred = states - states.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return np.ascontiguousarray(centred @ axes[:, ::-1][:, :width], dtype=np.float32)
