"""What `audit` finds in a data set."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

import numpy as np
from sklearn.metrics import roc_auc_score

from ..architectures.embed.own_vectors import OwnVectors
from ..components.copies import number_alike, plain_form
from ..components.gold import feature_cells
from ..components.textcat.column_fitting import fit_columns
from ..components.textcat.targets import Target, truth_matrix
from ..components.textcat.truth import Truth
from ..data.dataset import Dataset
from ..data.limits import MAX_ROWS_TIMES_LABELS
from ..data.split import find_groups, near_copies
from ..messages import InputError
from ..runtime.decisions import CatsTask
from ..runtime.feature_columns import Cells, column_logits, read_value
from .answers import Answer
from .held_out import HeldOutScores, leave_one_out
from .suspicion import judge_exclusive, judge_multilabel, judge_numbers

MIN_TEXTS = 10
# Two labels are alike if their held-out scores separate them with a lower AUC. Only
# the most confused pairs are tried, of labels with enough rows to tell.
MIN_AUC, TRIED_PAIRS, MIN_PAIR_ROWS = 0.75, 200, 20


class Suspect(NamedTuple):
    """A labelled row. `suspicion` estimates the probability that `given` is wrong."""

    line: int
    text: str
    given: Answer
    suggested: Answer
    suspicion: float


class Duplicates(NamedTuple):
    """Rows whose texts are the same or nearly. In a conflict, their labels differ."""

    kind: Literal["conflicting", "near", "exact"]
    rows: list[Suspect]


class LabelPair(NamedTuple):
    """Two labels that are alike. At an `auc` of 0.5, they cannot be told apart."""

    first: str
    second: str
    auc: float
    confused_rows: int


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit` returns.

    Attributes:
        rows: Every labelled row, the most suspect first.
        duplicates: The groups of duplicates, the conflicting ones first.
        label_pairs: The exclusive labels that the data cannot tell apart.
    """

    rows: list[Suspect]
    duplicates: list[Duplicates]
    label_pairs: list[LabelPair]

    @property
    def likely_wrong(self) -> list[Suspect]:
        return [row for row in self.rows if row.suspicion >= 0.5]

    def __repr__(self) -> str:
        return (
            f"<Audit of {len(self.rows):,} row(s): {len(self.likely_wrong):,} likely "
            f"wrong, {len(self.duplicates):,} group(s) of duplicates>"
        )


def examine(data: Dataset, vectors: OwnVectors | None, *, progress: bool) -> Audit:
    """Judge each row's label by a model of the other rows, and find the duplicates."""
    forms = number_alike(map(plain_form, data.texts))
    _check_size(data, forms.max() + 1)
    # Copies of a text are held out together, or they would vouch for each other.
    ids = find_groups(data)
    task = cast(CatsTask, data.task)
    truth = truth_matrix([*map(Target.of, data.docs)], data.labels, task)
    mean, deviation = 0, 1
    if task == "regression":
        mean, deviation = truth.mean(axis=0), truth.std(axis=0)
    else:
        truth = truth.astype(np.float32)
    # An unknown label is as likely as it is in the rows that say.
    filled = np.where(np.isnan(truth), np.nanmean(truth, axis=0), truth)
    targets = np.zeros((ids.max() + 1, len(data.labels)), np.float32)
    np.add.at(targets, ids, (filled - mean) / deviation / np.bincount(ids)[ids, None])
    firsts = np.unique(ids, return_index=True)[1]
    tokens = [[plain_form(token.text) for token in data.docs[i]] for i in firsts]
    exclusive = data.task == "textcat"
    by_text = leave_one_out(
        tokens, targets, vectors, exclusive=exclusive, progress=progress
    )
    scores = HeldOutScores(by_text.ridge[ids], by_text.bayes[ids])
    cells = [*map(feature_cells, data.docs)]
    if any(cells):
        errors = (filled - mean) / deviation - scores.ridge
        scores.ridge[:] += _explained_by_columns(cells, ids, errors)
    if exclusive:
        suspicion, suggested = judge_exclusive(scores, truth.argmax(axis=1))
    elif data.task == "multilabel":
        suspicion, suggested = judge_multilabel(scores.ridge, truth)
    else:
        suspicion, suggested = judge_numbers(scores.ridge, (truth - mean) / deviation)
        suggested = suggested * deviation + mean
    answers = (_answers(data, values) for values in (truth, suggested))
    rows = [*map(Suspect, data.lines, data.texts, *answers, suspicion.tolist())]
    # Rows of one text may rightly differ in their labels, if their columns do.
    rest = (tuple(map(read_value, each.values())) for each in cells)
    copies = number_alike(zip(near_copies(data).tolist(), rest, strict=True))
    return Audit(
        sorted(rows, key=lambda row: -row.suspicion),
        _duplicates(rows, truth, forms, copies),
        _label_pairs(data.labels, scores.ridge, truth.argmax(1)) if exclusive else [],
    )


def _explained_by_columns(
    cells: Sequence[Cells], ids: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """Find the part of the texts' held-out `errors` that feature columns predict."""
    scale = errors.std() or 1
    columns = fit_columns(cells, ids.tolist(), Truth.of("regression", errors / scale))
    return scale * column_logits(columns, cells)


def _check_size(data: Dataset, texts: int) -> None:
    if texts < MIN_TEXTS:
        cause = f"an audit needs {MIN_TEXTS} distinct texts, and it has {texts}."
        raise InputError(data.path, cause)
    if len(data.docs) * len(data.labels) > MAX_ROWS_TIMES_LABELS:
        cause = f"rows times labels is over {MAX_ROWS_TIMES_LABELS:,}. Use a sample."
        raise InputError(data.path, cause)


def _answers(data: Dataset, values: np.ndarray) -> list[Answer]:
    if data.task == "regression":
        return [*map(tuple, values.tolist())]
    return [tuple(data.labels[i] for i in np.flatnonzero(row > 0)) for row in values]


def _duplicates(
    rows: list[Suspect], truth: np.ndarray, ids: np.ndarray, groups: np.ndarray
) -> list[Duplicates]:
    members = defaultdict(list)
    for i in np.flatnonzero(np.bincount(groups)[groups] > 1):
        members[groups[i]].append(i)
    found = []
    for positions in members.values():
        own = [rows[i] for i in positions]
        values = truth[positions]
        if (np.fmax.reduce(values) > np.fmin.reduce(values)).any():
            found.append(Duplicates("conflicting", own))
        else:
            found.append(Duplicates("near" if np.ptp(ids[positions]) else "exact", own))
    return sorted(found, key=lambda x: (x.kind != "conflicting", x.kind != "near"))


def _label_pairs(
    labels: list[str], scores: np.ndarray, given: np.ndarray
) -> list[LabelPair]:
    sizes = np.bincount(given, minlength=len(labels))
    answers = np.sort(np.column_stack([given, scores.argmax(axis=1)]), axis=1)
    is_tried = (np.ptp(answers, axis=1) > 0) & (sizes[answers] >= MIN_PAIR_ROWS).all(1)
    found = []
    confused = Counter(map(tuple, answers[is_tried].tolist()))
    for (first, second), count in confused.most_common(TRIED_PAIRS):
        rows = np.flatnonzero((given == first) | (given == second))
        leads = scores[rows, first] - scores[rows, second]
        if (auc := float(roc_auc_score(given[rows] == first, leads))) < MIN_AUC:
            found.append(LabelPair(labels[first], labels[second], auc, count))
    return sorted(found, key=lambda pair: pair.auc)
