"""Spreading a few rows' labels to the unlabelled texts that are near them.

This is label propagation (Zhu and Ghahramani, 2002), from a linear head's guesses.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from ...components.copies import group_copies
from .head import fit_head
from .pool import TrainingBatch

FEW_ROWS = 50
MAX_TEXTS = 20_000
NEIGHBOURS = 10
ROUNDS = 20
# The share of a text's scores that comes from its neighbours.
PULLS = (0.0, 0.5, 0.8, 0.9)
FOLDS = 5


def has_few_rows(labelled: TrainingBatch) -> bool:
    rows = (labelled.truth * (labelled.weights > 0)).sum(axis=0)
    return labelled.task == "textcat" and bool(np.median(rows) <= FEW_ROWS)


class Spreader:
    """Guesses labels for the `others`, from their neighbours among `vectors`.

    `vectors` has the rows of `labelled`, and then those of the `others`.

    Its `pull` is 0 where neighbours did not help on labelled rows that were hidden, as
    where an encoder groups texts by topic and the labels are about tone.
    """

    def __init__(
        self, vectors: np.ndarray, labelled: TrainingBatch, others: list[str], seed: int
    ) -> None:
        self.vectors, self.labelled, self.others = vectors, labelled, others
        self.graph = neighbour_graph(vectors)
        rows, gold = np.arange(len(labelled.texts)), labelled.truth.argmax(axis=1)
        groups = group_copies(labelled.texts, gold.tolist())
        labels = gold[np.unique(groups, return_index=True)[1]]
        # In the order of their labels, so that each fold has its share of each.
        order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
        hits = np.zeros(len(PULLS))
        for fold in range(FOLDS if len(order) > 1 else 0):
            hidden = rows[np.isin(groups, order[fold::FOLDS])]
            found = self._spread(np.setdiff1d(rows, hidden), PULLS)
            hits += [(x[hidden].argmax(axis=1) == gold[hidden]).sum() for x in found]
        self.pull = PULLS[int(hits.argmax())]

    def extend(self, known: np.ndarray) -> tuple[np.ndarray, TrainingBatch]:
        """Give the vectors and labels of the `known` rows, and then of the others."""
        first, own = len(self.labelled.texts), self.labelled.take(known)
        # Averaging leaves every text unsure, so the result is sharpened.
        guesses = self._spread(known, (self.pull,))[0][first:] ** 2
        guesses /= guesses.sum(axis=1, keepdims=True)
        every = TrainingBatch(
            own.task,
            own.texts + self.others,
            np.concatenate([own.truth, guesses]),
            np.concatenate([own.weights, np.ones_like(guesses)]),
        )
        return np.concatenate([self.vectors[known], self.vectors[first:]]), every

    def _spread(self, known: np.ndarray, pulls: tuple[float, ...]) -> list[np.ndarray]:
        head = fit_head(self.vectors[known], self.labelled.take(known))
        scores = softmax(head.predict(self.vectors), axis=1)
        scores[known] = self.labelled.truth[known]
        return [propagate(self.graph, scores, known, pull) for pull in pulls]


def neighbour_graph(vectors: np.ndarray) -> csr_array:
    """Link each vector to its nearest, with weights that add up to 1."""
    # Importing scikit-learn takes a second, which every command would pay.
    from sklearn.neighbors import kneighbors_graph

    count = min(NEIGHBOURS, len(vectors) - 1)
    links = csr_array(kneighbors_graph(vectors, count, metric="cosine"))
    links = links + links.T
    return csr_array(links / links.sum(axis=1)[:, None])


def propagate(
    graph: csr_array, start: np.ndarray, known: np.ndarray, pull: float
) -> np.ndarray:
    """Mix each row's scores with its neighbours', except in the `known` rows."""
    scores = start
    for _ in range(ROUNDS):
        scores = pull * (graph @ scores) + (1 - pull) * start
        scores[known] = start[known]
    return scores
