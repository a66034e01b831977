"""How many flipped labels `audit` finds, beside cleanlab.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.audit
"""

import time
from functools import partial

import numpy as np
import typer
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

from spacy_neuralcls import audit
from spacy_neuralcls.messages import silent

from . import sets
from .report import write_table
from .runs import VECTORS, Scores, cached

NAMES, FLIPPED_SHARE = ("banking77", "trec", "sst2"), 0.1
# With two labels, the similar one is the only other.
CASES = [(name, to) for name in NAMES for to in ("random", "similar")][:-1]
RANKINGS = ("self_confidence", "normalized_margin")


def measure(name: str, towards: str, seed: int = 0) -> Scores:
    """How many of the flipped rows are among as many of the highest ranked."""
    texts, labels = zip(*sets.read(name, "train"), strict=True)
    names, truth = np.unique(labels, return_inverse=True)
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32
    )
    features, rng = vectorizer.fit_transform(texts), np.random.default_rng(seed)
    is_flipped = rng.permutation(len(truth)) < FLIPPED_SHARE * len(truth)
    others = (truth + rng.integers(1, len(names), len(truth))) % len(names)
    if towards == "similar":
        centres = normalize(np.eye(len(names))[truth].T @ features)
        others = (centres @ centres.T - 2 * np.eye(len(names))).argmax(axis=1)[truth]
    given = np.where(is_flipped, others, truth)

    def hits(ranked: list[int] | np.ndarray) -> int:
        return int(is_flipped[ranked[: is_flipped.sum()]].sum())

    model = LogisticRegression(C=10, max_iter=200)
    held_out = cross_val_predict(model, features, given, cv=5, method="predict_proba")
    qualities = (get_label_quality_scores(given, held_out, method=x) for x in RANKINGS)
    scores: Scores = {"flipped": int(is_flipped.sum())}
    scores["cleanlab"] = max(hits(np.argsort(quality)) for quality in qualities)
    rows = [*zip(texts, names[given].tolist(), strict=True)]
    for key, vectors in (("plain", None), ("vectors", VECTORS)):
        start = time.process_time()
        found = audit(rows, base=False, vectors=vectors, progress=False, report=silent)
        scores[f"{key}_seconds"] = time.process_time() - start
        scores[key] = hits([row.line for row in found.rows])
    return scores


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for name in NAMES:
        sets.prepare(name, None)
    runs = [cached(f"audit_{x}_{to}", partial(measure, x, to)) for x, to in CASES]
    titles = {
        "flipped": "Flipped",
        "cleanlab": "cleanlab",
        "plain": "`audit --no-base`",
        "vectors": "With vectors",
        "plain_seconds": "CPU seconds, no vectors",
    }
    rows = [[titles[key], *(f"{run[key]:.0f}" for run in runs)] for key in titles]
    write_table("audit", ["", *(f"{name}, {to}" for name, to in CASES)], rows)


if __name__ == "__main__":
    typer.run(main)
