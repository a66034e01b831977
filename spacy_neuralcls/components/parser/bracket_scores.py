"""Labelled bracket scores, by the rules of evalb's COLLINS.prm."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ...trees.alignment import edges
from ...trees.labels import WRAPPERS, plain_label
from ...trees.spans import DEFAULT_KEY, read_bounds

NAME = "spacy_neuralcls.bracket_scorer.v1"

PUNCTUATION_TAGS = frozenset({",", ":", "``", "''", "."})
EQUAL_LABELS = {"PRT": "ADVP"}

# A label, and how many scored characters come before its start and its end.
Bracket = tuple[str, int, int]


@registry.scorers(NAME)
def make_bracket_scorer() -> Callable[..., dict[str, Any]]:
    return score_brackets


def score_brackets(
    examples: Iterable[Example], *, spans_key: str = DEFAULT_KEY, **_: Any
) -> dict[str, Any]:
    """Score brackets by their characters, so that tokens may differ from gold."""
    by_label: dict[str, PRFScore] = defaultdict(PRFScore)
    exact = []
    for example in examples:
        if not example.reference.spans.get(spans_key):
            continue
        found, gold = compare_brackets(example, spans_key)
        exact.append(found == gold)
        for bracket in found | gold:
            right = min(found[bracket], gold[bracket])
            by_label[bracket[0]] += PRFScore(
                tp=right, fp=found[bracket] - right, fn=gold[bracket] - right
            )
    total = sum(by_label.values(), PRFScore())
    scores = {
        "bracket_p": total.precision,
        "bracket_r": total.recall,
        "bracket_f": total.fscore,
        "bracket_exact": sum(exact) / max(len(exact), 1),
        "bracket_per_type": {k: by_label[k].to_dict() for k in sorted(by_label)},
    }
    return scores if exact else dict.fromkeys(scores)


def compare_brackets(example: Example, key: str) -> tuple[Counter[Bracket], ...]:
    """Count the brackets that are scored: the predicted ones, and the gold ones."""
    scored = _scored_characters(example.reference)
    return tuple(_brackets(doc, key, scored) for doc in (example.x, example.y))


def _scored_characters(gold: Doc) -> np.ndarray:
    """Count, for each offset, the characters before it that are not punctuation."""
    counts = [
        token.tag_ not in PUNCTUATION_TAGS if token.tag else not token.is_punct
        for token in gold
    ]
    sizes = np.diff(edges(token.text for token in gold))
    return np.append(0, np.repeat(counts, sizes).cumsum())


def _brackets(doc: Doc, key: str, scored: np.ndarray) -> Counter[Bracket]:
    if key not in doc.spans:
        return Counter()
    place = scored.take(edges(token.text for token in doc), mode="clip").tolist()
    labels = (plain_label(span.label_) for span in doc.spans[key])
    return Counter(
        (EQUAL_LABELS.get(label, label), place[start], place[end])
        for (start, end), label in zip(read_bounds(doc, key), labels, strict=True)
        if label not in WRAPPERS and place[start] < place[end]
    )
