"""The peer to beat: scikit-learn's TF-IDF and linear SVM, tuned on dev."""

from collections.abc import Sequence
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

from .sets import read

COSTS = (0.03, 0.1, 0.3, 1, 3)


def make_tfidf() -> FeatureUnion:
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )


def fit_svm(train: Sequence[Any], dev: Sequence[Any]) -> Pipeline:
    (texts, labels), (dev_texts, dev_labels) = (
        zip(*rows, strict=True) for rows in (train, dev)
    )
    tfidf = make_tfidf()
    features, dev_features = tfidf.fit_transform(texts), tfidf.transform(dev_texts)
    models = (LinearSVC(C=c, random_state=0).fit(features, labels) for c in COSTS)
    best = max(models, key=lambda model: model.score(dev_features, dev_labels))
    return make_pipeline(tfidf, best)


def svm_accuracy(name: str) -> float:
    model = fit_svm(read(name, "train"), read(name, "dev"))
    return model.score(*zip(*read(name, "test"), strict=True))
