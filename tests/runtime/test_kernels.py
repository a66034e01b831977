"""Each instruction set against the numpy version. This needs only numpy and pytest."""

import os
from dataclasses import replace

import numpy as np
import pytest

from spacy_neuralcls.runtime import parts, reference_lstm
from spacy_neuralcls.runtime.engine import Engine
from spacy_neuralcls.runtime.quantize import MAX_LANE, fits_16_bits, quantize_matrix
from tests.runtime import random_models as made
from tests.runtime.random_models import COMPILED, RULES, SYMBOLS, using


def engines(kernels, *model, **settings):
    for name in (kernels, "numpy"):
        with using(name):
            yield Engine(RULES, SYMBOLS, *model, **settings)


def assert_close(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours is None) == (theirs is None)
        if ours is not None:
            np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not os.environ.get("CI"), reason="a compiler is optional")
def test_the_engine_is_compiled():
    assert "portable" in COMPILED


@pytest.mark.parametrize("kernels", COMPILED)
@pytest.mark.parametrize("int8", [True, False])
@pytest.mark.parametrize("seed", range(24))
def test_a_classifier_equals_the_numpy_version(kernels, int8, seed):
    rng = np.random.default_rng(seed)
    labels = int(rng.choice([2, 8, 9, 77, 150]))
    model = made.classifier(rng, int8, labels)
    compiled, oracle = engines(kernels, *model, normalizes=bool(seed % 2))
    # The second batch finds some of its words remembered.
    for texts in (made.texts(seed), made.texts(seed + 1)):
        assert_close(compiled.run_texts(texts), oracle.run_texts(texts))


@pytest.mark.parametrize("kernels", [*COMPILED, "numpy"])
@pytest.mark.parametrize("labels", [3, 150])
def test_sparse_weights_score_as_their_dense_table_does(kernels, labels):
    rng = np.random.default_rng(labels)
    model = made.ngrams(rng, True, labels)
    shape = len(model.chars.keys), labels
    table = (rng.integers(-9, 9, shape) * (rng.random(shape) < 0.1)).astype(np.int8)
    for by_word in (False, True):
        scores = []
        for weights in (table, made.sparse(table)):
            chars = replace(model.chars, weights=weights)
            ngrams = replace(model, chars=chars, by_word=by_word)
            with using(kernels):
                engine = Engine(RULES, SYMBOLS, None, ngrams)
            scores.append(engine.run_texts(made.texts(0)))
        assert_close(*scores)


def test_a_sparse_weight_of_a_label_that_does_not_exist_is_refused():
    keys, ones = np.arange(3, dtype=np.uint32), np.ones(3, np.float32)
    weights = made.sparse(np.eye(3, 4, 1, dtype=np.int8))
    with pytest.raises(ValueError, match="each label to exist"):
        parts.NgramBlock(keys, ones, weights, ones)


@pytest.mark.parametrize("kernels", COMPILED)
@pytest.mark.parametrize("seed", range(16))
def test_token_states_equal_the_numpy_version(kernels, seed):
    int8 = bool(seed % 2)
    compiled, oracle = engines(
        kernels, made.network(np.random.default_rng(seed), int8, 0)
    )
    texts = [text.split(" ") if text else [] for text in made.texts(seed)]
    actual, expected = compiled.run_words(texts), oracle.run_words(texts)
    assert len(actual[0]) == sum(map(len, texts))
    assert_close(actual, expected)
    if int8:
        np.testing.assert_array_equal(actual[0], expected[0])


@pytest.mark.parametrize("kernels", COMPILED)
@pytest.mark.parametrize("texts", [[], [""], ["", ""]])
def test_a_batch_without_words(kernels, texts):
    model = made.contents(0)
    compiled, oracle = engines(kernels, model.network, model.ngrams)
    assert compiled.run_texts(texts)[0].shape == (len(texts), 3)
    assert_close(compiled.run_texts(texts), oracle.run_texts(texts))


@pytest.mark.parametrize("kernels", COMPILED)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_weights_do_not_overflow(kernels, sign):
    """Every input is at its peak, and every lane's weights are at their limit."""
    codes = np.zeros((1, 128), np.int8)
    codes[0].reshape(2, 64)[:, :6] = sign * np.array([127, 127, 127, 127, 4, 0])
    codes[0].reshape(2, 64)[:, 6] = sign * (MAX_LANE - 254)
    matrix = parts.Matrix(codes, np.ones(1, "f"), np.zeros(1, "f"))
    table, weights = np.zeros((1, 1), np.int8), np.zeros(4, "f")
    ones = parts.Embedding(np.ones(128, "f"), table, weights, [], False, None)
    layer = parts.Convolution(matrix, [1], [1], np.zeros(1, "f"), "identity", False)
    engine, _ = engines(kernels, parts.Network(ones, [layer], None, []))
    assert engine.run_words([["a"]])[0].item() == pytest.approx(sign * 4 * MAX_LANE)
    codes[0, 5] = sign
    with pytest.raises(ValueError, match="16 bits"):
        parts.Matrix(codes, np.ones(1, "f"), np.zeros(1, "f"))


@pytest.mark.parametrize("kernels", COMPILED)
@pytest.mark.parametrize(("gain", "bias"), [(4, 0), (100, 0), (1, 9)])
def test_an_lstm_that_saturates_gives_the_same_integers(kernels, gain, bias):
    """A gain drives the gates to their limits, and a bias drives the cells there."""
    rng = np.random.default_rng(gain)
    first = made.embedding(rng, True)
    matrices = [
        made.matrix(rng, 4 * 70, first.width, True),
        made.matrix(rng, 4 * 70, 70, True, has_bias=False),
    ]
    own, recurrent = (replace(each, scales=each.scales * gain) for each in matrices)
    biases = np.full((4, 70), bias, np.float32)
    biases[2, ::2] *= -1
    layer = parts.LSTM(replace(own, bias=biases.ravel()), [recurrent])
    compiled, oracle = engines(kernels, parts.Network(first, [layer], None, []))
    texts = [made.WORDS * 2]
    expected, _ = oracle.run_words(texts)
    np.testing.assert_array_equal(compiled.run_words(texts)[0], expected)
    assert np.abs(expected).max() > 0.95


@pytest.mark.parametrize("kernels", COMPILED)
def test_forgetting_words_changes_no_output(kernels):
    model = made.contents(3)
    engine, _ = engines(kernels, model.network, model.ngrams)
    texts = made.texts(0)
    expected = engine.run_texts(texts)
    # More words than a workspace keeps.
    flood = [" ".join(f"w{i}x{j}" for j in range(500)) for i in range(140)]
    outputs = engine.run_texts([*flood, *texts])
    assert_close([each[len(flood) :] for each in outputs], expected)


@pytest.mark.parametrize("seed", range(5))
def test_quantized_weights_are_close_and_within_the_bound(seed):
    rng = np.random.default_rng(seed)
    weights = rng.standard_normal((40, rng.choice([5, 64, 200]))).astype("f")
    weights[0], weights[1] = 0, 1
    quantized = quantize_matrix(weights)
    assert fits_16_bits(quantized.codes).all()
    assert np.std(quantized.restore()[2:] - weights[2:]) < 0.025


def test_the_integer_tanh_is_close():
    x = np.arange(-(2**15), 2**15)
    actual = reference_lstm._tanh(x, 15) / 2**15
    assert np.abs(actual - np.tanh(x / 2**10)).max() < 0.006
