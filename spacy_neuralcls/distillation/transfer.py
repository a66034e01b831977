"""The transfer set: texts with a teacher's scores, as a student's training data."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import srsly
from scipy.sparse import csr_array
from spacy.language import Language

from ..components.losses import deactivate
from ..components.textcat.targets import WEIGHT_KEY, class_weights
from ..data.dataset import Dataset
from ..data.limits import text_limit
from ..messages import Report
from ..runtime.readout import activate
from .augment import augment, default_count
from .soft_labels import SoftLabels
from .teachers.choosing import Teacher
from .texts import Deduplicator, TextPool, text_key

FILE = "transfer.msgpack"
# A teacher is surer of its training texts than it should be. Calibration on dev
# undoes the softening.
TEMPERATURE = 2.0
# The share of a labelled row's target that is its own label.
GOLD_SHARE = 0.5
# Lower probabilities are left out of the corpus, which many labels would swell.
MIN_PROBABILITY = 0.001


class Transfer(NamedTuple):
    """The pool's texts and then the augmented ones. `logits` is (texts, labels)."""

    texts: list[str]
    logits: np.ndarray

    @classmethod
    def from_disk(cls, folder: Path) -> "Transfer":
        texts, logits = srsly.read_msgpack(folder / FILE)
        return cls([*texts], logits)

    def to_disk(self, folder: Path) -> None:
        srsly.write_msgpack(folder / FILE, [*self])


def ask_teacher(
    teacher: Teacher,
    pool: TextPool,
    nlp: Language,
    *,
    count: int | None,
    seed: int,
    progress: bool,
    report: Report,
) -> Transfer:
    """`count` is the number of augmented texts."""
    real, docs = pool.texts, [*map(nlp.make_doc, pool.whole)]
    if count is None:
        count = min(default_count(docs), text_limit(len(pool.labels)))
    made = augment(
        docs, count, seed=seed, is_new=Deduplicator(pool.held_out + real).is_new
    )
    report(
        f"The teacher labels {len(pool.labelled.texts):,} labelled, "
        f"{len(pool.unlabelled):,} unlabelled and {len(made):,} augmented texts."
    )
    texts = real + made
    return Transfer(texts, teacher.logits(texts, title="Labelling" if progress else ""))


def look_up(soft: SoftLabels, pool: TextPool) -> Transfer:
    """A labelled row with no scores keeps its label. A text's scores are averaged."""
    given: dict[str, list[np.ndarray]] = {}
    for text, row in zip(soft.texts, soft.scores, strict=True):
        given.setdefault(text_key(text), []).append(row)
    labelled = pool.labelled
    own = dict(zip(map(text_key, labelled.texts), labelled.truth, strict=True))
    keys = {text: text_key(text) for text in pool.texts}
    # A phrase may have neither a label nor scores.
    texts = [text for text in pool.texts if keys[text] in given or keys[text] in own]
    scores = [np.mean(given.get(keys[x]) or [own[keys[x]]], axis=0) for x in texts]
    return Transfer(texts, deactivate(labelled.task, np.array(scores)))


def soft_dataset(
    transfer: Transfer,
    pool: TextPool,
    like: Dataset,
    nlp: Language,
    *,
    balance: bool,
    has_gold: bool,
    soften: bool,
) -> Dataset:
    labelled, labels = pool.labelled, pool.labels
    task, logits, rows = labelled.task, transfer.logits, len(labelled.texts)
    if balance:
        # A weight on a text moves no soft label, so the odds themselves must move.
        by_label = class_weights("balanced", csr_array(labelled.truth), labels, task)
        logits = logits + np.log([*by_label.values()])
    temperature = TEMPERATURE if soften and task != "regression" else 1
    scores = activate(task, logits / temperature)
    if has_gold:
        scores[:rows] += GOLD_SHARE * (labelled.truth - scores[:rows])
    kept = np.ones(scores.shape, bool)
    if task != "regression":
        kept = scores >= np.minimum(MIN_PROBABILITY, scores.max(axis=1, keepdims=True))
    if task == "textcat":
        scores /= (scores * kept).sum(axis=1, keepdims=True)
    docs = [*map(nlp.make_doc, transfer.texts)]
    for doc, row, chosen in zip(docs, scores, kept, strict=True):
        doc.cats = {labels[i]: float(row[i]) for i in np.flatnonzero(chosen)}
    for doc, weight in zip(docs, labelled.weights[:, 0].tolist(), strict=False):
        if weight != 1:
            doc.user_data[WEIGHT_KEY] = weight
    return replace(like, docs=docs, labels=labels, lines=[0] * len(docs))
