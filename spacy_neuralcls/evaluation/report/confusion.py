"""Which labels are taken for which."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ..results import LabelResults, TagResults

MAX_MATRIX_LABELS = 30


class Matrix(NamedTuple):
    """A confusion matrix: `counts[i][j]` is how often label i was predicted as j."""

    labels: list[str]
    counts: list[list[int]]
    # For each row, all of its texts, with those predicted as a label not shown.
    totals: list[int]
    left_out: int


def confusions(results: LabelResults | TagResults) -> Counter[tuple[int, int]]:
    """Count how often each true label was predicted as each wrong one."""
    if isinstance(results, LabelResults) and results.task == "multilabel":
        missed = (results.truth >= 0.5) & ~results.chosen
        added = (results.truth < 0.5) & results.chosen
        rows = missed.any(axis=1) & added.any(axis=1)
        table = missed[rows].T.astype("f") @ added[rows].astype("f")
        return Counter({(i, j): int(table[i, j]) for i, j in np.argwhere(table)})
    true, said = results.pairs()
    wrong = (true != said) & (said >= 0)
    return Counter(zip(true[wrong].tolist(), said[wrong].tolist(), strict=True))


def confusion_matrix(results: LabelResults | TagResults) -> Matrix:
    """Count the predictions. Of too many labels, it keeps the most confused."""
    true, said = results.pairs()
    counts = results.counts()
    shown = used = np.flatnonzero(counts.any(axis=0)).tolist()
    if len(used) > MAX_MATRIX_LABELS:
        # In this order, labels that are confused with each other are neighbours.
        confused = [i for pair, _ in confusions(results).most_common() for i in pair]
        commonest = np.argsort(-counts[0], kind="stable").tolist()
        shown = list(dict.fromkeys(confused + commonest))[:MAX_MATRIX_LABELS]
    cells = Counter(zip(true.tolist(), said.tolist(), strict=True))
    return Matrix(
        labels=[results.labels[i] for i in shown],
        counts=[[cells[i, j] for j in shown] for i in shown],
        totals=counts[0, shown].tolist(),
        left_out=len(used) - len(shown),
    )
