"""Scoring a constituency parser on a treebank's own tokens and sentences."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.training import Example
from tqdm import tqdm

from ..components.parser.bracket_scores import compare_brackets, score_brackets
from ..components.parser.pipe import ConstituencyParser
from ..components.scores import Scores
from ..data.corpus import gold_input
from ..data.dataset import Dataset
from ..models.corpus import overlap_warning
from ..models.language import borrow
from ..models.pipeline import PipelineModel
from ..trees import draw
from ..trees.spans import DEFAULT_KEY
from ..wording import percent
from .collect import BAR
from .metrics import Headline
from .report.errors import place_name
from .report.page import render_fragment
from .report.rendering import render
from .report.tables import bracket_scores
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
    warnings: list[str]

    @property
    def headline(self) -> Headline:
        return Headline("bracket F", self.scores["bracket_f"], None, None, 0.0)

    def summary(self) -> list[str]:
        """Return the lines that `neuralcls evaluate` prints."""
        weakest = describe_weakest(self.scores["bracket_per_type"], "labels")
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return self._score_lines() + weakest + warnings

    def to_dict(self) -> dict[str, Any]:
        """Return what `neuralcls evaluate --json` writes."""
        others = "texts_per_second", "texts", "warnings"
        return self.scores | {name: getattr(self, name) for name in others}

    def to_html(self) -> str:
        """Render the report, as one page. It quotes texts."""
        return render(
            "parser_report.html",
            evaluation=self,
            table=bracket_scores(self.scores["bracket_per_type"]),
            place=place_name(self.source),
            draw=draw,
            max_words=MAX_WORDS_SHOWN,
        )

    def _score_lines(self) -> list[str]:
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
        table = bracket_scores(self.scores["bracket_per_type"])
        lines = self._score_lines()
        return render_fragment(lines, self.warnings, table, len(table.rows))


def evaluate_parser(model: PipelineModel, dataset: Dataset) -> ParserEvaluation:
    assert isinstance(model.pipe, ConstituencyParser)
    nlp, golds = model.nlp, dataset.docs
    # Later components do not change the parser's trees.
    later = nlp.pipe_names[nlp.pipe_names.index(model.pipe.name) + 1 :]
    # The report draws some of these Docs, so their words are kept.
    with borrow(nlp, forget=False):
        inputs = [
            gold_input(gold, DEFAULT_KEY, shapes=False, vocab=nlp.vocab)
            for gold in golds
        ]
        start = time.perf_counter()
        docs = list(tqdm(nlp.pipe(inputs, disable=later), total=len(golds), **BAR))
        seconds = time.perf_counter() - start
    examples, mistakes = [], []
    for line, doc, gold in zip(dataset.lines, docs, golds, strict=True):
        doc.spans[DEFAULT_KEY] = doc.spans[model.pipe.spans_key]
        examples.append(Example(doc, gold))
        if len(doc) <= MAX_WORDS_SHOWN:
            found, true = compare_brackets(examples[-1], DEFAULT_KEY)
            if count := (found - true).total() + (true - found).total():
                mistakes.append(Mistake(count, line, gold, doc))
    mistakes.sort(key=lambda mistake: -mistake.errors)
    scores = score_brackets(examples) | {"speed": sum(map(len, docs)) / seconds}
    overlap = overlap_warning(model, [gold.text for gold in golds])
    return ParserEvaluation(
        source=dataset.path,
        scores=scores,
        texts=len(docs),
        texts_per_second=len(docs) / seconds,
        mistakes=mistakes[:MISTAKES_KEPT],
        warnings=[overlap] if overlap else [],
    )
