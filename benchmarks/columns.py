"""Feature columns against an SVM with the same ones, and clusters of text vectors.

Run it from the project's folder: OMP_NUM_THREADS=1 python -m benchmarks.columns
"""

from functools import partial
from statistics import mean

import numpy as np
import pandas as pd
import typer
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from spacy_neuralcls import TextClassifier, TextEmbedder

from . import sets
from .report import write_table
from .runs import Scores, cached
from .svm import COSTS, make_tfidf

ROWS, SEEDS = 400, (0,)
CASES = {
    "Text alone": [],
    "A useful category and number": ["channel", "size"],
    "A useless category and number": ["colour", "noise"],
    "A skewed number, not monotone": ["price"],
}
CLUSTERED = ("banking77", "reuters", "emotion7")


def made_up(split: str, seed: int) -> pd.DataFrame:
    """Read trec in a random order, with columns that are drawn from its labels."""
    frame = pd.DataFrame(sets.read("trec", split), columns=["text", "label"])
    rng, count = np.random.default_rng([seed, len(frame)]), len(frame)
    label = np.unique(frame.label, return_inverse=True)[1]
    channel = np.where(rng.random(count) < 0.5, label, rng.integers(6, size=count))
    either_side = rng.choice([-1, 1], count) * rng.normal(label, 0.7)
    return frame.assign(
        channel=pd.Categorical(channel.astype(str)),
        size=rng.normal(label, 1.5),
        colour=pd.Categorical(rng.choice([*"abcdefghijkl"], count)),
        noise=rng.lognormal(size=count),
        price=np.exp(either_side),
    ).sample(frac=1, random_state=seed)


def measure(columns: list[str], seed: int) -> Scores:
    """Score both models on test. The SVM alone sees dev, which chooses its cost."""
    train, dev, test = (made_up(split, seed) for split in ("train", "dev", "test"))
    train, names = train[:ROWS], ["text", *columns]
    encode = make_column_transformer(
        (make_tfidf(), "text"),
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        (StandardScaler(), make_column_selector(dtype_include="number")),
    )
    X, dev_X = encode.fit_transform(train[names]), encode.transform(dev[names])
    svms = (LinearSVC(C=cost, random_state=0).fit(X, train.label) for cost in COSTS)
    svm = max(svms, key=lambda each: each.score(dev_X, dev.label))
    ours = TextClassifier(random_state=seed).fit(train[names], train.label)
    return {
        "`TextClassifier`": ours.score(test[names], test.label),
        "`LinearSVC`": svm.score(encode.transform(test[names]), test.label),
    }


def cluster(name: str) -> Scores:
    """Find as many clusters as the test set has labels, and compare the two."""
    texts, labels = zip(*sets.read(name, "test"), strict=True)
    tfidf = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    lsa = make_pipeline(tfidf, TruncatedSVD(100, random_state=0), Normalizer())
    kmeans, scores = KMeans(len({*labels}), n_init=3, random_state=0), {}
    for title, embedder in {"`TextEmbedder`": TextEmbedder(), "LSA": lsa}.items():
        clusters = kmeans.fit_predict(embedder.fit_transform(texts))
        scores[title] = normalized_mutual_info_score(labels, clusters)
    return scores


def main() -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    for name in ("trec", *CLUSTERED):
        sets.prepare(name, None)
    found = {
        name: cached(f"clusters_{name}", partial(cluster, name)) for name in CLUSTERED
    }
    rows = [[name, *(f"{x:.2f}" for x in run.values())] for name, run in found.items()]
    write_table("clusters", ["", *found[name]], rows)
    rows = []
    for title, columns in CASES.items():
        name = "_".join(["columns", *columns])
        runs = [cached(f"{name}_{x}", partial(measure, columns, x)) for x in SEEDS]
        means = (mean(run[key] for run in runs) for key in runs[0])
        rows.append([title, *(f"{100 * x:.1f}" for x in means)])
    write_table("columns", ["", *runs[0]], rows)


if __name__ == "__main__":
    typer.run(main)
