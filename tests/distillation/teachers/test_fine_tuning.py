import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from spacy_neuralcls.distillation.teachers import few_rows, fine_tuning, head
from spacy_neuralcls.distillation.teachers.fine_tuning import fine_tune
from spacy_neuralcls.distillation.teachers.head import fit_head
from spacy_neuralcls.distillation.teachers.pool import TrainingBatch
from spacy_neuralcls.distillation.teachers.transformer import Transformer


def labelled(truth, task="textcat", texts=None):
    truth = np.asarray(truth, float)
    return TrainingBatch(task, texts or [""] * len(truth), truth, np.ones_like(truth))


def test_the_head_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=90)
    vectors = (rng.normal(size=(90, 6)) + np.eye(3, 6)[labels]).astype("f")
    inputs = head.LENGTH * normalize(vectors)
    expected = LogisticRegression(C=1 / head.PENALTY, tol=1e-8).fit(inputs, labels)
    logits = fit_head(vectors, labelled(np.eye(3)[labels])).predict(vectors)
    found = logits - logits.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(found, expected.decision_function(inputs), atol=0.02)


def test_propagation_reaches_the_solution_of_its_equations(monkeypatch):
    monkeypatch.setattr(few_rows, "ROUNDS", 200)
    rng = np.random.default_rng(0)
    graph = few_rows.neighbour_graph(rng.normal(size=(30, 4)))
    start, known = rng.dirichlet([1, 1, 1], 30), np.arange(5)
    pulls = np.where(np.arange(30) < 5, 0, 0.8)[:, None]
    expected = np.linalg.solve(
        np.eye(30) - pulls * graph.toarray(), (1 - pulls) * start
    )
    found = few_rows.propagate(graph, start, known, 0.8)
    np.testing.assert_allclose(found, expected, atol=1e-8)
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_labels_spread_along_clusters_that_no_line_divides():
    rng = np.random.default_rng(0)
    cluster = np.arange(240) % 8
    angles = cluster * np.pi / 4 + rng.normal(0, 0.03, 240)
    vectors = np.c_[np.cos(angles), np.sin(angles)].astype("f")
    texts = [first + second for first in "abcdefgh" for second in "abcdefgh"]
    known = labelled(np.eye(2)[cluster[:64] % 2], texts=texts)
    assert few_rows.has_few_rows(known)
    spreader = few_rows.Spreader(vectors, known, [""] * 176, 0)
    guesses = spreader.extend(np.arange(64))[1].truth[64:]
    assert (guesses.argmax(axis=1) == cluster[64:] % 2).mean() > 0.95


def test_labels_do_not_spread_where_neighbours_differ():
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 2
    # Neighbours share a topic. The label shows only in one faint direction.
    topics = rng.normal(size=(30, 3))[np.arange(300) // 2 % 30]
    vectors = np.c_[topics, 0.3 * labels - 0.15].astype("f")
    known = labelled(np.eye(2)[labels[:60]])
    assert few_rows.Spreader(vectors, known, [""] * 240, 0).pull == 0


@pytest.mark.parametrize(
    ("task", "truth", "tolerance"),
    [("regression", [[5000.0], [7000.0], [9000.0]], 200), ("multilabel", np.eye(3), 0)],
)
def test_a_teacher_learns_on_the_labels_own_scale(
    tiny_encoder, task, truth, tolerance, monkeypatch
):
    monkeypatch.setattr(fine_tuning, "PASSES", 150)
    texts, encoder = ["parcel", "invoice", "password"], Transformer.load(tiny_encoder)
    data = labelled(np.tile(truth, (20, 1)), task, texts * 20)
    before = encoder.predict(texts, fast=False)
    layer = fine_tune(encoder, data, seed=0, progress=False, report=lambda _: None)
    after = encoder.predict(texts, fast=False)
    assert not np.allclose(before, after)
    found = layer.predict(after)
    found = found if task == "regression" else (found > 0) * 1
    np.testing.assert_allclose(found, truth, atol=tolerance)
