"""The early exit in each instruction set. This needs only numpy and pytest."""

from dataclasses import replace

import numpy as np
import pytest

from spacy_neuralcls.runtime.early_exit import EarlyExit
from spacy_neuralcls.runtime.engine import Engine
from spacy_neuralcls.runtime.forms import normalize
from spacy_neuralcls.runtime.text_vectors import headless
from tests.runtime import random_models as made
from tests.runtime.random_models import COMPILED, RULES, SYMBOLS, using


def engine_of(model, kernels):
    with using(kernels):
        return Engine(RULES, SYMBOLS, model.network, model.ngrams, normalizes=True)


@pytest.mark.parametrize("kernels", [*COMPILED, "numpy"])
@pytest.mark.parametrize("seed", range(8))
def test_a_sure_text_gets_its_estimate_and_another_the_networks_logits(kernels, seed):
    model, texts = made.exiting(seed), made.texts(seed, 60)
    engine, settings = engine_of(model, kernels), model.early_exit
    whole, ngrams = engine.run_texts(texts)
    last, expected = model.network.head[-1].matrix, whole.copy()
    leads = np.full(len(texts), -1.0)
    for i, text in enumerate(map(normalize, texts)):
        if words := [[text[start:end]] for start, end in engine.spans(text)]:
            states = np.floor(headless(engine).run_words(words)[0] * 127 + 0.5) / 127
            glance = last.weights @ states.max(axis=0) + last.bias
            expected[i] = 0.9 * glance + 0.2 * ngrams[i] + settings.bias
            second, best = np.sort(expected[i] + 2 * ngrams[i])[-2:]
            leads[i] = best - second
    distinct = np.unique(leads.round(2))
    margin = float(distinct[len(distinct) // 2]) + 0.005
    expected[leads < margin] = whole[leads < margin]
    found = engine.run_texts(texts, early_exit=replace(settings, margin=margin))
    np.testing.assert_allclose(found, [expected, ngrams], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kernels", COMPILED)
def test_neither_the_batch_nor_forgetting_words_changes_a_bit(kernels):
    model, texts = made.exiting(1), made.texts(0, 300)
    engine = engine_of(model, kernels)

    def run(texts, threads=1):
        return engine.run_texts(texts, threads, model.early_exit)[0]

    alone = np.concatenate([run([text]) for text in texts])
    # More words than a workspace keeps.
    flood = [" ".join(f"w{i}x{j}" for j in range(500)) for i in range(140)]
    np.testing.assert_array_equal(run([*flood, *texts])[len(flood) :], alone)
    np.testing.assert_array_equal(run(texts, threads=2), alone)


def test_an_exit_that_does_not_fit_the_model_is_refused():
    model = made.exiting(0)
    with pytest.raises(ValueError, match="bias for each label"):
        engine_of(model, "numpy").run_texts(["a"], early_exit=EarlyExit.glance(4))
    with pytest.raises(ValueError, match="can exit early"):
        replace(model, network=replace(model.network, pooling="mean"))
