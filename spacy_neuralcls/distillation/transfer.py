"""The transfer set: texts with a teacher's scores, as a student's training data."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import srsly
from scipy.sparse import csr_array
from spacy.language import Language
from spacy.tokens import Doc

from ..components.gold import COMPLETE_KEY, set_label_source
from ..components.losses import deactivate
from ..components.textcat.targets import WEIGHT_KEY, class_weights
from ..data.dataset import Dataset
from ..data.split import Folds
from ..messages import Report
from ..runtime.readout import activate
from .augment import augment, rarer_words
from .budget import Budget
from .soft_labels import SoftLabels
from .teachers.choosing import Teacher
from .teachers.lexicon import similar_words
from .teachers.pool import TextPool
from .texts import Deduplicator, text_key

FILE = "transfer.msgpack"
# A teacher that was not calibrated here is surer than it should be. Calibration on dev
# undoes the softening.
TEMPERATURE = 2.0
# The share of a labelled row's target that is its own label.
GOLD_SHARE = 0.5
# Lower probabilities are left out of the corpus, which many labels would swell.
MIN_PROBABILITY = 0.001


class Transfer(NamedTuple):
    """The pool's texts and then the made-up ones.

    `logits` is (1 + folds, texts, labels): the teacher's, and then those of one that
    lacked each fold. `sources` is (texts, 2): the rows that each text came from, where
    the labelled ones are first.
    """

    texts: list[str]
    logits: np.ndarray
    sources: np.ndarray

    @classmethod
    def from_disk(cls, folder: Path) -> "Transfer":
        texts, logits, sources = srsly.read_msgpack(folder / FILE)
        return cls([*texts], logits, sources)

    def to_disk(self, folder: Path) -> None:
        srsly.write_msgpack(folder / FILE, [*self])

    def held_out_logits(self, folds: Folds) -> np.ndarray:
        """Give each labelled row the logits of the teacher that had not seen it."""
        parts = [x[fold] for x, fold in zip(self.logits[1:], folds, strict=True)]
        return np.concatenate(parts)[np.argsort(np.concatenate(folds))]

    def apart_from(self, rows: list[int]) -> list[int]:
        """Find the texts that were not made from any of these labelled rows."""
        return np.flatnonzero(~np.isin(self.sources, rows).any(axis=1)).tolist()


def ask_teacher(
    teacher: Teacher,
    pool: TextPool,
    nlp: Language,
    budget: Budget,
    *,
    seed: int,
    progress: bool,
    report: Report,
) -> Transfer:
    """Make up texts within the budget, and have the teacher score every text."""
    real, docs, similar = pool.texts, [*map(nlp.make_doc, pool.whole)], {}
    if teacher.encoder and budget.texts:
        similar = similar_words(teacher.encoder, rarer_words(docs))
    made = augment(
        docs,
        budget.texts,
        seed=seed,
        is_new=Deduplicator(pool.held_out + real).is_new,
        similar=similar,
        max_tokens=budget.max_tokens,
    )
    report(
        f"The teacher labels {len(pool.labelled.texts):,} labelled, "
        f"{len(pool.unlabelled):,} unlabelled and {len(made):,} augmented texts."
    )
    texts = real + [each.text for each in made]
    sources = [(i, i) for i in range(len(real))] + [each.sources for each in made]
    logits = teacher.logits_by_fold(texts, title="Labelling" if progress else "")
    return Transfer(texts, logits, np.array(sources))


def look_up(soft: SoftLabels, pool: TextPool) -> Transfer:
    """Make a transfer set from soft labels, averaging those of a repeated text.

    A labelled row that has none keeps its own label.
    """
    given: dict[str, list[np.ndarray]] = {}
    for text, row in zip(soft.texts, soft.scores, strict=True):
        given.setdefault(text_key(text), []).append(row)
    labelled = pool.labelled
    own = dict(zip(map(text_key, labelled.texts), labelled.truth, strict=True))
    keys = {text: text_key(text) for text in pool.texts}
    # A phrase may have neither a label nor scores.
    texts = [text for text in pool.texts if keys[text] in given or keys[text] in own]
    scores = [np.mean(given.get(keys[x]) or [own[keys[x]]], axis=0) for x in texts]
    logits = deactivate(labelled.task, np.array(scores))
    return Transfer(texts, logits[None], np.arange(len(texts)).repeat(2).reshape(-1, 2))


def soft_dataset(
    docs: list[Doc],
    logits: np.ndarray,
    pool: TextPool,
    like: Dataset,
    *,
    balance: bool,
    has_gold: bool,
    soften: bool,
) -> Dataset:
    """Give each of a transfer set's `docs` the teacher's scores as its `cats`."""
    labelled, labels = pool.labelled, pool.labels
    task, rows = labelled.task, len(labelled.texts)
    if balance:
        # A weight on a text moves no soft label, so the odds themselves must move.
        by_label = class_weights("balanced", csr_array(labelled.truth), labels, task)
        logits = logits + np.log([*by_label.values()])
    temperature = TEMPERATURE if soften and task != "regression" else 1
    scores = activate(task, logits / temperature)
    if has_gold:
        scores[:rows] += GOLD_SHARE * np.nan_to_num(labelled.truth - scores[:rows])
    kept = np.ones(scores.shape, bool)
    if task != "regression":
        least = np.fmin(MIN_PROBABILITY, scores.max(axis=1, keepdims=True))
        kept = (scores >= least) | np.isnan(scores)
    if task == "textcat":
        scores /= (scores * kept).sum(axis=1, keepdims=True)
    for doc, row, chosen in zip(docs, scores, kept, strict=True):
        doc.cats = {labels[i]: float(row[i]) for i in np.flatnonzero(chosen)}
        if task == "multilabel":
            doc.user_data[COMPLETE_KEY] = True
    set_label_source(docs, "teacher")
    for doc, weight in zip(docs, labelled.weights.max(axis=1).tolist(), strict=False):
        if weight != 1:
            doc.user_data[WEIGHT_KEY] = weight
    return replace(like, docs=docs, labels=labels, lines=[0] * len(docs))
