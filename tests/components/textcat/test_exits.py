"""Fitting the early exit, and its place in `neural_textcat`."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from scipy.special import softmax

import spacy_neuralcls
from spacy_neuralcls.components.textcat import exit_fitting
from spacy_neuralcls.components.textcat.exit_fitting import fit_early_exit
from spacy_neuralcls.runtime.engine import available_kernels
from spacy_neuralcls.workflows.export import export
from tests.runtime.random_models import using
from tests.saved.record_exit import rows
from tests.support.pipelines import annotated, scores, update

SAVED = Path(__file__).parents[2] / "saved" / "early_exit"
TEXTS = [text for text, _ in rows(90, 3)]
BLEND = 0.8, 0.5


def load(**settings):
    config = {f"components.neural_textcat.{x}": value for x, value in settings.items()}
    nlp = spacy.load(SAVED / "pipeline", config=config)
    return nlp, nlp.get_pipe("neural_textcat")


def members(rng, texts, noise):
    """Glances, a network's logits and n-gram scores that share a signal."""
    signal = 3 * rng.standard_normal((texts, 4))
    glances, network, ngrams = signal + noise * rng.standard_normal((3, texts, 4))
    return 0.5 * glances + [1, 0, 0, -1], network, ngrams


@pytest.mark.parametrize("noise", [0.3, 1.0])
def test_on_new_texts_it_keeps_the_accuracy_and_the_calibration(noise):
    rng = np.random.default_rng(0)
    found = fit_early_exit(*members(rng, 2000, noise), BLEND)
    glances, network, ngrams = members(rng, 50_000, noise)
    estimates = found.estimate(glances, ngrams)
    is_sure = found.leads(estimates, ngrams) >= found.margin
    whole, quick = (
        softmax(BLEND[0] * x + BLEND[1] * ngrams, axis=1)[is_sure]
        for x in (network, estimates)
    )
    right = whole[np.arange(len(whole)), quick.argmax(axis=1)]
    assert 0.3 < is_sure.mean() < 1
    assert (whole.max(axis=1) - right).sum() / len(is_sure) < 0.001
    assert quick.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.005)


def test_there_is_none_on_few_texts_or_where_only_the_network_knows():
    rng = np.random.default_rng(0)
    assert fit_early_exit(*members(rng, exit_fitting.MIN_TEXTS - 1, 0.1), BLEND) is None
    glances, network, ngrams = members(rng, 2000, 0.1)
    assert fit_early_exit(glances, rng.permutation(network), ngrams, BLEND) is None


def test_a_rare_label_that_only_the_network_finds_is_not_given_up():
    glances, network, ngrams = members(np.random.default_rng(0), 20_000, 0.1)
    for each in (glances, network, ngrams):
        each[:, 3] = -20
    assert fit_early_exit(glances, network, ngrams, BLEND) is not None
    network[:4, 3] = 40
    found = fit_early_exit(glances, network, ngrams, BLEND)
    leads = found and found.leads(found.estimate(glances, ngrams), ngrams)
    assert found is None or (leads[:4] < found.margin).all()


@pytest.mark.parametrize("kernels", available_kernels())
def test_a_saved_pipeline_and_file_give_the_scores_that_they_were_saved_with(kernels):
    saved = srsly.read_json(SAVED / "scores.json")
    with using(kernels):
        found = spacy_neuralcls.load(SAVED / "model.ncls").scores(saved["texts"])
        piped = scores(load()[0], saved["texts"])
    np.testing.assert_allclose([found, piped], [saved["scores"]] * 2, atol=1e-4)


def test_texts_whose_order_matters_seldom_exit_and_no_label_changes():
    quick, whole = (scores(load(early_exit=x)[0], TEXTS) for x in (True, False))
    exits = (quick != whole).any(axis=1)
    assert exits[::3].mean() < 0.25
    assert exits.mean() > 0.5
    assert (quick.argmax(axis=1) == whole.argmax(axis=1)).all()


def test_every_route_and_batch_gives_a_text_the_same_scores(tmp_path):
    nlp, pipe = load()
    found = pipe.calibrate(dev := annotated(nlp, [*rows(600, 4)]))
    assert pipe.exits.current is not None
    assert found["cats_ece"] == nlp.evaluate(dev)["cats_ece"]
    expected = scores(nlp, TEXTS)
    np.testing.assert_array_equal(scores(nlp, TEXTS, batch_size=1), expected)
    model = spacy_neuralcls.load(export(nlp, tmp_path / "model.ncls"))
    for each in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(each.scores(TEXTS[::-1])[::-1], expected, atol=1e-5)
    weights = [each.weight for each in model.weigh(TEXTS[1], "billing")]
    assert pipe.explain(nlp(TEXTS[1]), "billing") == pytest.approx(weights, abs=1e-4)


def test_a_precision_and_repeated_texts_get_none():
    nlp, pipe = load(precision=0.9)
    assert pipe.exits.current is None
    pipe.calibrate(annotated(nlp, [*rows(600, 4)]))
    assert "early_exit" not in pipe.cfg["calibration"]
    nlp, pipe = load()
    pipe.calibrate(annotated(nlp, [*rows(60, 4)] * 10))
    assert pipe.exits.current is None


def test_an_update_drops_it_and_keeps_the_rest_of_the_calibration():
    nlp, pipe = load()
    blend = pipe.cfg["calibration"]["blend"]
    update(nlp, annotated(nlp, [*rows(6, 4)]))
    assert pipe.exits.current is None
    assert pipe.cfg["calibration"]["blend"] == blend
