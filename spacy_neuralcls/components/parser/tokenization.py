"""Bringing a tokenizer close to a treebank's words, and saying where they differ."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.util import registry

from ...messages import listed
from ...runtime.vocabulary import private_words

COPY_TOKENIZER = "spacy_neuralcls.copy_tokenizer.v1"
# A word must occur so often to get a rule of its own.
MIN_COUNT = 2
MAX_PIECES = 3
# A list's "5." is also how a sentence may end.
_NO_RULE = re.compile(r"\s|^\d+\.$")

Sentences = Sequence[Sequence[str]]


def fit_tokenizer(tokenizer: Any, sentences: Sentences) -> None:
    """Keep whole what the treebank does. Only spaCy's rule-based tokenizer changes."""
    if not isinstance(tokenizer, Tokenizer):
        return
    counts = Counter(word for words in sentences for word in words)
    _keep_joined(tokenizer, counts)
    runs = Counter(
        "".join(words[i : i + size])
        for words in sentences
        for size in range(2, MAX_PIECES + 1)
        for i in range(len(words) - size + 1)
    )
    private = private_words(sentences)
    whole = [
        word
        for word in _split_words(tokenizer, counts)
        if counts[word] >= max(MIN_COUNT, runs[word] + 1)
        and not _NO_RULE.search(word)
        and word.lower() not in private
    ]
    if whole:
        tokenizer.rules = tokenizer.rules | {word: [{"ORTH": word}] for word in whole}


def describe_differences(tokenizer: Any, sentences: Sentences) -> str:
    """Say which of the treebank's words the tokenizer splits.

    A treebank has no spaces, so words that the tokenizer joins cannot be seen.
    """
    counts = Counter(word for words in sentences for word in words)
    if not (split := set(_split_words(tokenizer, counts))):
        return "The tokenizer splits none of the treebank's words."
    share = sum(not split.isdisjoint(words) for words in sentences) / len(sentences)
    commonest = sorted(split, key=lambda word: (-counts[word], word))
    return (
        f"In {share:.1%} of the treebank's sentences, the tokenizer splits a word that "
        f"the treebank keeps whole: {listed(commonest, 5)}."
    )


def _keep_joined(tokenizer: Any, counts: Counter[str]) -> None:
    """Stop splitting at a mark, such as a hyphen, that is more often inside words."""
    pattern = getattr(tokenizer.infix_finditer, "__self__", None)
    if not isinstance(pattern, re.Pattern):
        return
    inside: Counter[str] = Counter()
    for word in _split_words(tokenizer, counts):
        for match in pattern.finditer(word):
            inside[match[0]] += counts[word]
    marks = [x for x in inside if x and inside[x] >= max(MIN_COUNT, counts[x] + 1)]
    if marks:
        either = "|".join(map(re.escape, sorted(marks)))
        source = rf"(?!(?<=\w)(?:{either})\w)(?:{pattern.pattern})"
        tokenizer.infix_finditer = re.compile(source, pattern.flags).finditer


def _split_words(tokenizer: Any, counts: Counter[str]) -> list[str]:
    return [word for word in counts if len(tokenizer(word)) > 1]


@registry.callbacks(COPY_TOKENIZER)
def create_copy_tokenizer(source: str) -> Callable[[Language], Language]:
    """Make a callback for `[initialize.before_init]` that copies a tokenizer's rules.

    Unlike spaCy's own callback, it works between any two rule-based tokenizers.
    """
    return partial(_copy_tokenizer, source)


def _copy_tokenizer(source: str, nlp: Language) -> Language:
    ours, theirs = nlp.tokenizer, spacy.load(source).tokenizer
    if isinstance(ours, Tokenizer) and isinstance(theirs, Tokenizer):
        ours.from_bytes(theirs.to_bytes(exclude=["vocab"]), exclude=["vocab"])
    return nlp
