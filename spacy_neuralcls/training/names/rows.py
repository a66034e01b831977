"""Adding to a plan the rows that its labels' names give.

They are made-up texts, and unlabelled texts that were matched to a name. Each is marked
as labelled by a name, so it is learned but never scored.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ...architectures.base.starting import choose_base
from ...components.copies import plain_form
from ...components.gold import COMPLETE_KEY, PRIOR_KEY, label_source, set_label_source
from ...components.textcat.targets import WEIGHT_KEY
from ...components.tokenizer import blank_pipeline
from ...data.dataset import Dataset
from ...data.split import concatenate, doc_labels, where
from ...messages import Report, listed, option
from ..plan import Plan
from .made_up import Author
from .matching import Matcher
from .spaces import Encoder, Lexicon

# A label with so many labelled rows gains nothing from its name.
ENOUGH_ROWS = 50
# The most matched texts, in all and for a label. A label's weigh as so many rows.
MATCHED_TEXTS, MATCHED_LABEL_TEXTS, MATCHED_WORTH = 7000, 400, 30.0
# Of the texts that were matched to a label, the surest are used.
SURE_SHARE = 0.85
# The same for made-up texts. The name itself is a row too.
MADE_UP_TEXTS, MADE_UP_LABEL_TEXTS, MADE_UP_WORTH = 3000, 200, 10.0
MIN_LABEL_TEXTS, NAME_WORTH = 5, 0.1
# Matched texts take the place of those, down to this share.
MIN_NAME_SHARE = 0.2
# In multi-label, a label with this much of the best one's share may apply too.
RUNNER_UP_SHARE = 0.05
# The matcher's time grows with the cube of the labelled rows that it learns.
MAX_MATCHER_ROWS = 2000


def short_labels(plan: Plan) -> list[str]:
    """List the labels that have few enough rows to gain from their names."""
    counts = _count_rows(plan.splits[0])
    labels = (plan.labels or ()) if plan.brief else ()
    return [label for label in labels if counts[label] < ENOUGH_ROWS]


def add_name_rows(plan: Plan, report: Report, encoder: Encoder | None = None) -> Plan:
    """Add rows for the `short_labels`, through the base or else the `encoder`.

    Each fold's are made anew, without the labels that it holds out.
    """
    if not short_labels(plan):
        return plan
    source = _NameRows(plan, encoder, report)
    data, dev = plan.splits

    def learned(held_out: set[int]) -> Dataset:
        own = where(data, [i not in held_out for i in range(len(data.docs))])
        return concatenate(own, source.rows_beside(own))

    every = learned(set())
    report(
        f"The names give {len(every.docs) - len(data.docs):,} more rows to learn from. "
        "No person labelled those, so they are never scored."
    )
    return replace(
        plan,
        splits=(every, dev),
        brief=source.brief,
        has_only_names=not (data.docs or source.brief.texts or encoder),
        fold_data=lambda fold: learned(set(plan.folds[fold])),
    )


class _NameRows:
    """Makes the rows that suit any part of a plan's labelled rows."""

    def __init__(self, plan: Plan, encoder: Encoder | None, report: Report) -> None:
        assert plan.brief is not None
        self.brief, self._labels, recipe = plan.brief, plan.labels or [], plan.recipe
        self._nlp, self._seed = blank_pipeline(recipe.lang), recipe.seed
        self._is_multilabel = plan.splits[0].task == "multilabel"
        self._matched = _quota(MATCHED_TEXTS, MATCHED_LABEL_TEXTS, len(self._labels))
        self._made_up = _quota(MADE_UP_TEXTS, MADE_UP_LABEL_TEXTS, len(self._labels))
        path = choose_base(recipe.base, recipe.lang, ())
        lexicon = Lexicon(path, self._nlp) if path else None
        self._meanings = [
            self.brief.meaning(x, recipe.none_label) for x in self._labels
        ]
        _review(plan, self._meanings, None if encoder else lexicon, report)
        taken = {plain_form(text) for part in plan.splits for text in part.texts}
        self._texts = [x for x in self.brief.texts if plain_form(x) not in taken]
        self._author = Author(self._meanings, lexicon, None if self._texts else encoder)
        if not self._texts:
            return
        rows = _first_of_each_label(plan.splits[0], MAX_MATCHER_ROWS)
        self._numbers = {id(doc): i for i, doc in enumerate(rows)}
        texts = [*self._texts, *(doc.text for doc in rows)]
        self._matcher = Matcher(self._meanings, texts, len(rows), lexicon, encoder)
        self._hints = self.brief.hints if encoder is None else {}
        if encoder is not None:
            # These are for a later model. They are from the names alone, since it may
            # hold out any of the rows.
            best = self._match([]).argmax(axis=1)
            hints = {x: self._labels[i] for x, i in zip(self._texts, best, strict=True)}
            self.brief = replace(self.brief, hints=hints)

    def rows_beside(self, data: Dataset) -> Dataset:
        """Make the rows for a model that also learns `data`."""
        rng, counts, docs = np.random.default_rng(self._seed), _count_rows(data), []
        shares = self._match(data.docs)
        best = shares.argmax(axis=1)
        for label, name in enumerate(self._labels):
            if not (need := max(1 - counts[name] / ENOUGH_ROWS, 0) ** 2):
                continue
            own = np.flatnonzero(best == label)
            own = own[np.argsort(-shares[own, label], kind="stable")]
            own = rng.permutation(own[: math.ceil(SURE_SHARE * len(own))])
            for i in own[: math.ceil(need * self._matched)]:
                docs.append(self._matched_row(self._texts[i], shares[i]))
            need *= max(1 - len(own) / ENOUGH_ROWS, MIN_NAME_SHARE)
            docs += self._made_up_rows(label, need, rng)
        set_label_source(docs, "name")
        lines = [*range(1, len(docs) + 1)]
        return replace(data, docs=docs, labels=self._labels, lines=lines)

    def _match(self, docs: list[Doc]) -> np.ndarray:
        """Give each unlabelled text's share of each label, after learning `docs`."""
        column = {label: i for i, label in enumerate(self._labels)}
        if not self._texts:
            return np.zeros((0, len(column)))
        docs = [doc for doc in docs if id(doc) in self._numbers]
        truth = np.zeros((len(docs), len(column)), np.float32)
        for i, doc in enumerate(docs):
            truth[i, [column[label] for label in doc_labels(doc, "textcat")]] = 1
        rows = np.array([self._numbers[id(doc)] for doc in docs], int)
        hints = [column.get(self._hints.get(text, ""), -1) for text in self._texts]
        return self._matcher.match(rows, truth, np.array(hints))

    def _matched_row(self, text: str, shares: np.ndarray) -> Doc:
        cats = {self._labels[shares.argmax()]: 1.0}
        if self._is_multilabel:
            close = np.flatnonzero(shares > RUNNER_UP_SHARE * shares.max())
            cats = {self._labels[i]: math.nan for i in close} | cats
        return self._row(text, cats, MATCHED_WORTH / self._matched)

    def _made_up_rows(
        self, label: int, need: float, rng: np.random.Generator
    ) -> list[Doc]:
        """Give a label's name as a row, and the texts that are made up from it."""
        if not (meaning := self._meanings[label]):
            return []
        cats, weight = {self._labels[label]: 1.0}, MADE_UP_WORTH / self._made_up
        texts = self._author.write(label, math.ceil(need * self._made_up), rng)
        name = self._row(meaning, cats, NAME_WORTH, **{PRIOR_KEY: need})
        return [name, *(self._row(x, cats, weight, **{PRIOR_KEY: 0.0}) for x in texts)]

    def _row(self, text: str, cats: dict, weight: float, **marks: float) -> Doc:
        doc = self._nlp.make_doc(text)
        doc.cats = dict(cats)
        doc.user_data.update({WEIGHT_KEY: weight, COMPLETE_KEY: True} | marks)
        return doc


def _quota(total: int, most: int, labels: int) -> int:
    return min(max(total // labels, MIN_LABEL_TEXTS), most)


def _count_rows(data: Dataset) -> Counter[str]:
    docs = (doc for doc in data.docs if label_source(doc) != "name")
    return Counter(label for doc in docs for label in doc_labels(doc, data.task))


def _first_of_each_label(data: Dataset, count: int) -> list[Doc]:
    """Take at most `count` rows that people labelled, rarer labels' rows first."""
    seen: Counter[tuple[str, ...]] = Counter()
    turns = []
    for i, doc in enumerate(data.docs):
        if label_source(doc) == "person" and doc.user_data.get(WEIGHT_KEY, 1):
            seen[labels := tuple(doc_labels(doc, data.task))] += 1
            turns.append((seen[labels], i))
    return [data.docs[i] for _, i in sorted(turns)[:count]]


def _review(
    plan: Plan, meanings: list[str], lexicon: Lexicon | None, report: Report
) -> None:
    """Say which labels have neither a row nor a name that the model can use."""
    counts, labels = _count_rows(plan.splits[0]), plan.labels or []
    bare = {x: text for x, text in zip(labels, meanings, strict=True) if not counts[x]}
    vague = [label for label, meaning in bare.items() if not meaning]
    if len(labels) - len(vague) < 2:
        raise ValueError(
            f"Two or more of the {option('labels')} need a name or a description in "
            f"words, or some rows. They are {listed(labels)}."
        )
    if lexicon is not None:
        vague = [x for x in bare if not lexicon.mean_vectors([bare[x]]).any()]
    if (none := plan.recipe.none_label) in vague:
        vague.remove(none)
        report(f"The model learns what {listed([none])} means only from labelled rows.")
    if vague:
        report(
            f"Warning: the model knows no word of {listed(vague)}. Add a description "
            "in plain words, or label some rows."
        )
