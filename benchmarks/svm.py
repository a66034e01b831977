"""The peer to beat: scikit-learn's TF-IDF and linear SVM, tuned on dev."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from .sets import read

COSTS = (0.03, 0.1, 0.3, 1, 3)


def svm_accuracy(name: str) -> float:
    train, dev, test = (
        [*zip(*read(name, s), strict=True)] for s in ("train", "dev", "test")
    )
    tfidf = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    features, dev_features = tfidf.fit_transform(train[0]), tfidf.transform(dev[0])
    models = (LinearSVC(C=c, random_state=0).fit(features, train[1]) for c in COSTS)
    best = max(models, key=lambda model: model.score(dev_features, dev[1]))
    return best.score(tfidf.transform(test[0]), test[1])
