import random
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from spacy.strings import get_string_id
from thinc.api import deserialize_attr, serialize_attr

from spacy_neuralcls.architectures.engine.token_rules import symbols
from spacy_neuralcls.components.textcat.ngrams import emphasis, fitting
from spacy_neuralcls.components.textcat.ngrams import features as ngram_features
from spacy_neuralcls.components.textcat.ngrams import solver as ngram_solver
from spacy_neuralcls.components.textcat.ngrams.fitting import fit_ngram_model
from spacy_neuralcls.components.textcat.truth import Truth
from spacy_neuralcls.runtime.engine import Engine


@pytest.fixture(autouse=True)
def _exact(monkeypatch):
    monkeypatch.setattr(ngram_solver, "TOLERANCE", 0.02)


def tokens(texts):
    return [text.split() for text in texts]


def scores(model, texts, own=None, *, int8=False, shares=False):
    compiled = model.compile(len(model.bias), own, int8=int8, shares=shares)
    engine = Engine(None, symbols(), None, compiled)
    return engine.run_words([*map(str.split, texts)])[1]


def sample(seed, count, noise=0.0):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcdE", k=rng.randint(1, 6))) for _ in range(60)]
    texts = [" ".join(rng.choices(words, k=rng.randint(0, 9))) for _ in range(count)]
    true = [("ab" in text) != (rng.random() < noise) for text in texts]
    return texts, np.array([[x, not x] for x in true], dtype=float)


def words_and_pairs(text):
    words = text.lower().split()
    return words + [f"{a} {b}" for a, b in zip(["^", *words], words, strict=False)]


def char_ngrams(text):
    words = [f" {word} " for word in text.lower().split()]
    return [
        w[i : i + n] for w in words for n in (2, 3, 4, 5) for i in range(len(w) - n + 1)
    ]


def naive_svm(words, chars, truth, vectors=None):
    """Scores for all rows, from an SVM on the first ones and their log-count ratios."""
    ngrams, rows = np.hstack([words, chars]), len(truth)
    has, is_true = ngrams[:rows] > 0, truth[:, 0] > 0
    rates = [has[x].sum(0) * has.sum() / has[x].sum() + 2 for x in (is_true, ~is_true)]
    scaled = ngrams * (0.2 + np.abs(np.log(rates[0] / rates[1])) ** 0.5)
    scaled *= np.linalg.norm(ngrams[:rows]) / np.linalg.norm(scaled[:rows])
    scaled[:, words.shape[1] :] *= emphasis.CHAR_WEIGHT**0.5
    if vectors is not None:
        scaled = np.hstack([scaled, vectors * emphasis.VECTOR_WEIGHT**0.5])
    svm = LinearSVC(C=ngram_solver.FEW_TEXTS_COST).fit(scaled[:rows], is_true)
    return svm.decision_function(scaled)


@pytest.mark.parametrize("seed", range(3))
def test_equals_a_naive_version(seed):
    (texts, truth), (unseen, _) = sample(seed, 80), sample(seed + 9, 20)
    vectorizers = (
        TfidfVectorizer(analyzer=analyzer, sublinear_tf=True)
        for analyzer in (words_and_pairs, char_ngrams)
    )
    blocks = (x.fit(texts).transform(texts + unseen).toarray() for x in vectorizers)
    expected = naive_svm(*blocks, truth)
    model = fit_ngram_model(tokens(texts), Truth.of("textcat", truth))
    found = scores(model, texts + unseen)
    np.testing.assert_allclose(found, np.stack([expected, -expected], 1), atol=0.03)


def test_counting_by_word_equals_a_naive_version():
    (texts, truth), (unseen, _) = sample(0, 80), sample(9, 20)
    words = TfidfVectorizer(analyzer=words_and_pairs, sublinear_tf=True).fit(texts)
    chars = TfidfVectorizer(analyzer=char_ngrams).fit(texts)

    def by_word(text):
        row, squares = np.zeros(len(chars.idf_)), 0
        for word, count in Counter(text.lower().split()).items():
            for column in map(chars.vocabulary_.get, char_ngrams(word)):
                if column is not None:
                    value = (1 + np.log(count)) * chars.idf_[column]
                    row[column] += value
                    squares += value**2
        return row / (squares**0.5 or 1)

    every = texts + unseen
    expected = naive_svm(
        words.transform(every).toarray(), [*map(by_word, every)], truth
    )
    truth = Truth.of("textcat", truth)
    model = fit_ngram_model(tokens(texts), truth, may_count_by_word=True)
    for int8 in (False, True):
        np.testing.assert_allclose(
            scores(model, every, int8=int8)[:, 0], expected, atol=0.04
        )
    long = tokens(text * 30 for text in texts)
    assert not fit_ngram_model(long, truth, may_count_by_word=True).by_word


def test_a_weight_of_zero_leaves_a_label_out():
    texts, truth = sample(0, 60)
    docs, weights = tokens(texts), np.ones(60)
    weights[:30] = 0
    flipped = np.vstack([1 - truth[:30], truth[30:]])
    first, second = (
        fit_ngram_model(docs, Truth.of("textcat", y, weights)) for y in (truth, flipped)
    )
    np.testing.assert_array_equal(scores(first, texts), scores(second, texts))


def test_the_commonest_ngrams_are_the_ones_kept():
    texts = tokens(["late parcel", "late bus", "late bus again"])
    made = ngram_features.make_features(
        texts, None, may_count_by_word=False, max_ngrams=2
    )
    # "late" alone and at the start of a text.
    np.testing.assert_allclose(made.matrix[:, :2].toarray(), np.full((3, 2), 0.5**0.5))
    assert made.matrix.shape == (3, 4)


def topics(count, rows, seed):
    """Each label has three words, and a text has two of them among other words."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghij", k=5)) for _ in range(3 * count + 30)]
    rng, labels = random.Random(seed), np.arange(count * rows) % count
    texts = [
        " ".join(rng.sample(words[3 * i : 3 * i + 3], 2) + rng.sample(words[-30:], 3))
        for i in labels
    ]
    return texts, labels


def test_many_labels_keep_the_largest_weights_of_each(monkeypatch):
    (texts, labels), (unseen, expected) = topics(40, 3, 1), topics(40, 2, 2)
    truth = Truth.of("textcat", np.eye(40)[labels])
    dense = fit_ngram_model(tokens(texts), truth)
    monkeypatch.setattr(fitting, "MAX_DENSE_WEIGHTS", 0)
    monkeypatch.setattr(fitting, "MAX_SPARSE_WEIGHTS", 0)
    monkeypatch.setattr(fitting, "MIN_LABEL_WEIGHTS", 80)
    model = fit_ngram_model(tokens(texts), truth)
    whole = np.vstack([block.weights for block in dense.blocks])
    kept = np.vstack(
        [b.weights.dense_rows(np.arange(len(b.keys)), 40) for b in model.blocks]
    )
    assert ((kept != 0).sum(axis=0) == 80).all()
    assert (np.abs(whole) >= np.sort(np.abs(whole), axis=0)[-80])[kept != 0].all()
    # Each label's own texts keep their mean score.
    np.testing.assert_allclose(
        *(
            np.bincount(labels, scores(each, texts)[np.arange(120), labels]) / 3
            for each in (model, dense)
        ),
        atol=0.01,
    )
    for each in (model, model.rounded()):
        saved = deserialize_attr(each, serialize_attr(each, each, "", None), "", None)
        for int8 in (False, True):
            found = scores(saved, unseen, int8=int8)
            np.testing.assert_allclose(found, scores(model, unseen), atol=0.02)
            assert (found.argmax(axis=1) == expected).all()
    # A label that is added later gets a sure no.
    engine = Engine(None, symbols(), None, model.compile(41, int8=True))
    assert (engine.run_words(tokens(unseen))[1][:, 40] == -1).all()


def test_texts_without_words_fit_nothing():
    truth = np.eye(2)
    assert fit_ngram_model(tokens(["", ""]), Truth.of("textcat", truth)).blocks == ()


def test_noisy_labels_get_a_lower_cost():
    rng = np.random.default_rng(0)
    # A few common features matter, and many rare ones can only memorise.
    rare = sparse.random_array((2000, 4000), density=0.003, random_state=rng) * 3
    common = rng.normal(size=(2000, 5))
    features = sparse.hstack([common, rare], format="csr")
    clean = features @ rng.normal(size=4005)
    noisy = common.sum(axis=1) + 2 * rng.normal(size=2000)
    costs = [
        ngram_solver.choose_cost(
            features, Truth.of("regression", y[:, None]), map(str, y)
        )
        for y in (clean, noisy)
    ]
    assert costs == [max(ngram_solver.COSTS), min(ngram_solver.COSTS)]


def random_vectors(words):
    """`words` are in the order of their hashes."""
    rng = np.random.default_rng(0)
    return {
        "keys": np.array([*map(get_string_id, words)], np.uint64),
        "rows": np.arange(len(words), dtype=np.uint32),
        "codes": rng.integers(-99, 99, (len(words), 5), dtype=np.int8),
        "by_lower": True,
    }


def test_texts_may_differ_only_in_words_that_have_no_vector():
    texts, truth = (
        [f"where is bus {i}" for i in range(21)],
        np.eye(2)[np.arange(21) % 2],
    )
    own = random_vectors(sorted(["where", "is", "bus"], key=get_string_id))
    model = fit_ngram_model(tokens(texts), Truth.of("textcat", truth), own)
    assert (scores(model, texts, own).argmax(axis=1) == truth.argmax(axis=1)).all()


@pytest.mark.parametrize("shares", [False, True])
def test_the_sum_of_word_vectors_equals_a_naive_version(shares):
    (texts, truth), (unseen, _) = sample(0, 80), sample(9, 20)
    every = texts + unseen
    words = sorted(set(" ".join(every).lower().split()), key=get_string_id)[::2]
    own = random_vectors(words)

    def tf_idf(analyzer, known=None):
        vectorizer = TfidfVectorizer(
            analyzer=analyzer, vocabulary=known, sublinear_tf=True
        )
        return vectorizer.fit(texts).transform(every).toarray()

    sums = tf_idf(words_and_pairs, words) @ normalize(own["codes"])
    sums = (sums - sums[:80].mean(axis=0)) / sums[:80].var(axis=0).sum() ** 0.5
    expected = naive_svm(tf_idf(words_and_pairs), tf_idf(char_ngrams), truth, sums)
    model = fit_ngram_model(tokens(texts), Truth.of("textcat", truth), own)
    found = scores(model, every, own, shares=shares)
    np.testing.assert_allclose(found[:, 0], expected, atol=0.03)


def test_a_rare_label_needs_only_its_nearest_negatives():
    rng = np.random.default_rng(0)
    topics = np.arange(3000) % 150
    noise = sparse.random_array((3000, 600), density=0.01, random_state=rng).toarray()
    features = sparse.csr_array(normalize(noise + np.eye(150, 600)[topics]))
    truth = (topics == 0) * 1.0
    weights, bias = ngram_solver.solve(features, truth, np.ones(3000), "textcat", 1.0)
    expected = LinearSVC(C=1).fit(features, truth).decision_function(features)
    np.testing.assert_allclose(features @ weights + bias, expected, atol=0.08)
