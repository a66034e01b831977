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
from ..models.history import overlap_warning
from ..models.loading import Trained
from ..trees.spans import DEFAULT_KEY
from ..wording import percent
from .summary import describe_weakest

MISTAKES_KEPT = 12
# Longer texts have more mistakes, but their trees are too wide to take in.
MAX_WORDS_SHOWN = 20


class Mistake(NamedTuple):
    """A text with `errors` brackets that are wrong or missing."""

    errors: int
    line: int
    gold: Doc
    parsed: Doc


@dataclass(frozen=True, eq=False, repr=False)
class ParserEvaluation:
    """The scores of a constituency parser.

    Attributes:
        source: The file that was scored.
        scores: Every score, such as "bracket_f".
        texts: How many texts were scored.
        texts_per_second: The pipeline's speed, up to and with the parser.
        mistakes: The worst parses among the short texts.
        warnings: Signs that the scores are higher than new texts will get.
    """

    source: Path
    scores: Scores
    texts: int
    texts_per_second: float
    mistakes: list[Mistake]
    warnings: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        """The lines that `neuralcls evaluate` prints."""
        weakest = describe_weakest(self.scores["bracket_per_type"], "labels")
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return self.describe_scores() + weakest + warnings

    def describe_scores(self) -> list[str]:
        p, r, f = (percent(self.scores[f"bracket_{name}"]) for name in "prf")
        return [
            f"Scored the trees of {self.texts:,} text(s), on gold tokens.",
            f"Bracket F: {f}, with a precision of {p} and a recall of {r}.",
            f"Exactly right: {percent(self.scores['bracket_exact'])} of the texts.",
        ]

    def __repr__(self) -> str:
        f = percent(self.scores["bracket_f"])
        return f"<ParserEvaluation of {self.texts:,} text(s): bracket F {f}>"

    def _repr_html_(self) -> str:
        # The report imports this module.
        from .report.notebook import render_fragment

        return render_fragment(self)


def evaluate_parser(trained: Trained, dataset: Dataset) -> ParserEvaluation:
    assert isinstance(trained.pipe, ConstituencyParser)
    nlp, golds = trained.nlp, dataset.docs
    inputs = [
        gold_input(gold, DEFAULT_KEY, shapes=False, vocab=nlp.vocab) for gold in golds
    ]
    # Later components do not change the parser's trees.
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
    overlap = overlap_warning(trained.history, [gold.text for gold in golds])
    return ParserEvaluation(
        source=dataset.path,
        scores=scores,
        texts=len(docs),
        texts_per_second=len(docs) / seconds,
        mistakes=mistakes[:MISTAKES_KEPT],
        warnings=[overlap] if overlap else [],
    )
