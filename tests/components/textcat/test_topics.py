"""How far a text lies from the training texts, and what a model makes of that."""

from dataclasses import replace

import numpy as np
import pytest
import spacy
from scipy.spatial.distance import mahalanobis

from spacy_neuralcls import calibrate, load, train
from spacy_neuralcls.components.textcat import topic_fitting
from spacy_neuralcls.components.textcat.topic_fitting import fit_topics
from spacy_neuralcls.components.textcat.truth import Truth
from spacy_neuralcls.messages import silent
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.runtime.topics import Topics
from tests.support.topics import topic_rows

TEXTS = ["my parcel is with the courier", "Parcel bombs shook the old embassy!"]


def lead(scores):
    """How far each text's highest logit is above its lowest."""
    return np.ptp(np.log(scores), axis=1)


def fit(vectors, classes):
    return Topics(**fit_topics(vectors, Truth.of("textcat", np.eye(9)[classes])))


def test_closeness_follows_the_mahalanobis_distance(monkeypatch):
    monkeypatch.setattr(topic_fitting, "SHRINKAGE", 0)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 4)) @ rng.normal(size=(4, 4))
    topics, far = fit(vectors, np.zeros(200, int)), 20 * rng.normal(size=(5, 4))
    inverse = np.linalg.inv(np.cov(vectors.T, bias=True))
    squares = np.array([mahalanobis(x, vectors.mean(0), inverse) ** 2 for x in far])
    expected = (squares / topics.reaches) ** -topics.power
    np.testing.assert_allclose(topics.closeness(far).ravel(), expected, rtol=1e-3)
    assert topics.closeness(vectors.mean(0, keepdims=True)) == 1


def test_most_new_texts_of_a_class_are_within_reach_even_after_few_rows():
    rng = np.random.default_rng(0)
    classes = np.arange(260) % 3
    vectors = rng.normal(size=(260, 100)) + rng.normal(size=(3, 100))[classes]
    assert np.median(fit(vectors[:60], classes[:60]).closeness(vectors[60:])) == 1


@pytest.mark.parametrize("rare", [[1], [1, 2, 3, 4, 5]])
def test_no_centre_is_a_texts_own_vector_even_if_it_has_copies(rare):
    classes = np.array([0] * 40 + rare)
    vectors = np.random.default_rng(0).normal(size=(len(classes), 50))
    topics = fit(np.repeat(vectors, 9, axis=0), np.repeat(classes, 9))
    assert np.linalg.norm(vectors[:, None] - topics.centres, axis=2).min() > 4


@pytest.mark.parametrize("rows", ["short_runs", "folds"])
def test_a_model_that_abstains_doubts_far_texts_by_every_route(rows, request):
    request.getfixturevalue(rows)
    train(topic_rows(150), "model", precision=0.9, progress=False, report=silent)
    model, nlp = load("model/model.ncls"), spacy.load("model/model-best")
    scores = model.scores(TEXTS)
    cats = [[*doc.cats.values()] for doc in nlp.pipe(TEXTS)]
    np.testing.assert_allclose(cats, scores, atol=1e-5)
    readout = replace(model.contents.readout, precision=None)
    plain = EngineModel(replace(model.contents, readout=readout)).scores(TEXTS)
    assert (plain.argsort() == scores.argsort()).all()
    near, far = lead(scores) / lead(plain)
    assert far < 0.85 * near
    for name, output in {"model/model.ncls": "new.ncls", "model": "new"}.items():
        calibrate(name, output=output, threshold=0.5, report=silent)
    for name in ("new.ncls", "new/model-best"):
        np.testing.assert_allclose(load(name).scores(TEXTS), scores, atol=1e-5)


def test_a_precision_after_training_makes_it_doubt_them_too(short_runs):
    train(topic_rows(150), "model", progress=False, report=silent)
    rows = topic_rows(300, seed=1)
    model = calibrate("model", rows, precision=0.9, report=silent)
    near, far = lead(model.scores(TEXTS)) / lead(load("model").scores(TEXTS))
    assert far < 0.85 * near
    assert np.median(model.scores([text for text, _ in rows]).max(axis=1)) > 0.95
