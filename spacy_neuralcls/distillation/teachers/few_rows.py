"""With few rows a label, unlabelled texts take on their neighbours' labels.

This is label propagation (Zhu and Ghahramani, 2002), from a linear head's guesses.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from .head import TrainingBatch, fit_head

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


def guess_labels(
    vectors: np.ndarray, labelled: TrainingBatch, seed: int
) -> np.ndarray | None:
    """Probabilities for the rows of `vectors` that follow those of `labelled`.

    `None` means that neighbours did not help on labelled rows that were hidden, as
    where an encoder groups texts by topic and the labels are about tone.
    """
    graph = neighbour_graph(vectors)
    rows = np.arange(len(labelled.texts))
    gold = labelled.truth.argmax(axis=1)
    # In the order of their labels, so that each fold has its share of each.
    order = np.lexsort((np.random.default_rng(seed).random(len(rows)), gold))

    def spread(known: np.ndarray, pulls: tuple[float, ...]) -> list[np.ndarray]:
        head = fit_head(vectors[known], labelled.take(known))
        scores = softmax(head.predict(vectors), axis=1)
        scores[known] = labelled.truth[known]
        return [propagate(graph, scores, known, pull) for pull in pulls]

    hits = np.zeros(len(PULLS))
    for hidden in (order[i::FOLDS] for i in range(FOLDS)):
        found = spread(np.setdiff1d(rows, hidden), PULLS)
        hits += [(each[hidden].argmax(axis=1) == gold[hidden]).sum() for each in found]
    if not (pull := PULLS[int(hits.argmax())]):
        return None
    # Averaging leaves every text unsure, so the result is sharpened.
    scores = spread(rows, (pull,))[0][len(rows) :] ** 2
    return scores / scores.sum(axis=1, keepdims=True)


def neighbour_graph(vectors: np.ndarray) -> csr_array:
    """Each row adds up to 1."""
    # Importing scikit-learn takes a second, which every command would pay.
    from sklearn.neighbors import kneighbors_graph

    count = min(NEIGHBOURS, len(vectors) - 1)
    links = csr_array(kneighbors_graph(vectors, count, metric="cosine"))
    links = links + links.T
    return csr_array(links / links.sum(axis=1)[:, None])


def propagate(
    graph: csr_array, start: np.ndarray, known: np.ndarray, pull: float
) -> np.ndarray:
    """The rows that are `known` keep their scores."""
    scores = start
    for _ in range(ROUNDS):
        scores = pull * (graph @ scores) + (1 - pull) * start
        scores[known] = start[known]
    return scores
