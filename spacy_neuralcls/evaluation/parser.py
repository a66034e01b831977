"""Scoring a constituency parser on a treebank's own tokens and sentences."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc
from spacy.training import Example
from tqdm import tqdm

from ..components.parser.bracket_scores import compare_brackets, score_brackets
from ..components.parser.pipe import ConstituencyParser
from ..components.scores import Scores
from ..data.corpus import gold_input
from ..data.dataset import Dataset
from ..pipelines.loading import Trained
from ..trees.spans import DEFAULT_KEY
from ..wording import percent, quoted

WEAKEST_SHOWN = 3
MISTAKES_KEPT = 12
# Longer texts have more mistakes, but their trees are too wide to take in.
MAX_WORDS_SHOWN = 20


class Mistake(NamedTuple):
    """A text with `errors` brackets that are wrong or missing."""

    errors: int
    line: int
    gold: Doc
    parsed: Doc


@dataclass(frozen=True, eq=False)
class ParserEvaluation:
    """`scores` has spaCy's names."""

    source: Path
    scores: Scores = field(repr=False)
    texts: int
    texts_per_second: float
    mistakes: list[Mistake] = field(repr=False)

    def summary(self) -> list[str]:
        """The lines that `neuralcls evaluate` prints."""
        p, r, f = (percent(self.scores[f"bracket_{name}"]) for name in "prf")
        lines = [
            f"Scored the trees of {self.texts:,} text(s), on gold tokens.",
            f"Bracket F: {f}, with a precision of {p} and a recall of {r}.",
            f"Exactly right: {percent(self.scores['bracket_exact'])} of the texts.",
        ]
        by_label = {k: v["f"] for k, v in self.scores["bracket_per_type"].items()}
        weak = sorted(
            (k for k in by_label if by_label[k] < 1), key=by_label.__getitem__
        )
        if shown := [
            f"{quoted(k)} {percent(by_label[k])}" for k in weak[:WEAKEST_SHOWN]
        ]:
            lines.append(f"Weakest labels, by F: {', '.join(shown)}.")
        return lines


def evaluate_parser(trained: Trained, dataset: Dataset) -> ParserEvaluation:
    assert isinstance(trained.pipe, ConstituencyParser)
    nlp, golds = trained.nlp, dataset.docs
    inputs = [
        gold_input(gold, DEFAULT_KEY, shapes=False, vocab=nlp.vocab) for gold in golds
    ]
    # What follows the parser has no say in its trees.
    later = nlp.pipe_names[nlp.pipe_names.index(trained.pipe.name) + 1 :]
    start = time.perf_counter()
    bar = {"desc": "Evaluating", "unit": " texts", "leave": False, "disable": None}
    docs = list(tqdm(nlp.pipe(inputs, disable=later), total=len(golds), **bar))
    seconds = time.perf_counter() - start
    examples, mistakes = [], []
    for line, doc, gold in zip(dataset.lines, docs, golds, strict=True):
        doc.spans[DEFAULT_KEY] = doc.spans[trained.pipe.spans_key]
        examples.append(Example(doc, gold))
        if len(doc) <= MAX_WORDS_SHOWN:
            found, true = compare_brackets(examples[-1], DEFAULT_KEY)
            if count := (found - true).total() + (true - found).total():
                mistakes.append(Mistake(count, line, gold, doc))
    mistakes.sort(key=lambda mistake: -mistake.errors)
    scores = score_brackets(examples) | {"speed": sum(map(len, docs)) / seconds}
    return ParserEvaluation(
        dataset.path, scores, len(docs), len(docs) / seconds, mistakes[:MISTAKES_KEPT]
    )
