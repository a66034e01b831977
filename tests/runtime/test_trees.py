"""The kernels for trees, against plain loops and recursion. This needs only numpy."""

from itertools import pairwise

import numpy as np
import pytest

from spacy_neuralcls.runtime import parts
from spacy_neuralcls.runtime.engine import Engine, available_kernels, native
from spacy_neuralcls.runtime.quantize import quantize_matrix
from spacy_neuralcls.runtime.trees import treelstm
from spacy_neuralcls.runtime.trees.span_scores import Edges, score_spans
from tests.runtime import random_models as made
from tests.runtime.random_models import COMPILED, SYMBOLS, using

WORDS = ["my", "parcel", "is", "late", "é"]


def random_tree(rng, start, end, depth=0):
    """Each node's depth and bounds, from left to right."""
    if end - start == 1:
        return [(depth, start, end)]
    cut = int(rng.integers(start + 1, end))
    left, right = (random_tree(rng, *x, depth + 1) for x in ((start, cut), (cut, end)))
    return [*left, (depth, start, end), *right]


def random_texts(rng, count):
    for size in rng.choice([1, 2, 3, 9, 70], count):
        nodes = random_tree(rng, 0, size)
        depths = np.array([depth for depth, _, _ in nodes])
        words = [str(word) for word in rng.choice(WORDS, size)]
        yield treelstm.Text(words, depths, [node[1:] for node in nodes])


def random_treelstm(seed, kernels, *, int8):
    rng = np.random.default_rng(seed)
    width, gates = int(rng.choice([16, 48])), int(rng.choice([4, 5]))
    table = rng.standard_normal((9, 2 * width)).astype("f")
    embedding = parts.Embedding(table[0], table, np.ones(4, "f"), [], False, None)
    cell = made.matrix(rng, gates * width, 2 * width, int8)
    with using(kernels):
        leaves = Engine(None, SYMBOLS, parts.Network(embedding, [], None, []))
    pooling = ("max", "mean", "root")[seed % 3]
    return treelstm.TreeLSTM(leaves, cell, pooling, width), cell


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def by_recursion(network, cell, text):
    products, found = network.leaves.run_words([text.words])[0], {}

    def visit(start, end):
        if end - start == 1:
            c, output = np.split(products[start], 2)
            below = []
        else:
            cut = start + 1 + text.depths[2 * start + 1 : 2 * end - 2 : 2].argmin()
            (left, c_left), (right, c_right) = visit(start, cut), visit(cut, end)
            scores = cell.weights @ np.append(left[0], right[0]) + cell.bias
            new, keep_left, keep_right, output, *gate = scores.reshape(
                -1, network.width
            )
            c = np.tanh(new) * (sigmoid(gate[0]) if gate else 1)
            c += sigmoid(keep_left) * c_left + sigmoid(keep_right) * c_right
            below = left + right
        found[start, end] = [sigmoid(output) * np.tanh(c), *below]
        return found[start, end], c

    visit(0, len(text.words))
    pool = {"max": np.max, "mean": np.mean, "root": lambda x, axis: x[0]}
    return [pool[network.pooling](found[phrase], axis=0) for phrase in text.phrases]


@pytest.mark.parametrize("kernels", available_kernels())
@pytest.mark.parametrize("seed", range(6))
def test_the_treelstm_equals_plain_recursion(kernels, seed):
    network, cell = random_treelstm(seed, kernels, int8=False)
    texts = list(random_texts(np.random.default_rng(seed), 40))
    expected = [row for text in texts for row in by_recursion(network, cell, text)]
    np.testing.assert_allclose(network.run(texts), expected, atol=1e-4)
    assert network.run([]).shape == (0, network.width)


@pytest.mark.parametrize("kernels", COMPILED)
@pytest.mark.parametrize("seed", range(6))
def test_the_int8_treelstm_rounds_as_the_numpy_version_does(kernels, seed):
    texts = list(random_texts(np.random.default_rng(seed), 40))
    actual, expected = (
        random_treelstm(seed, name, int8=True)[0].run(texts)
        for name in (kernels, "numpy")
    )
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("kernels", COMPILED)
def test_depths_that_are_no_tree_stay_within_the_arrays(kernels):
    network, _ = random_treelstm(0, kernels, int8=True)
    rng = np.random.default_rng(0)
    for size in range(1, 30):
        text = treelstm.Text(
            ["a"] * size, rng.integers(0, 5, 2 * size - 1), [(0, size)]
        )
        assert network.run([text] * 3).shape == (3, network.width)
    with pytest.raises(ValueError, match="binary trees"):
        network.run([treelstm.Text(["a", "b"], np.zeros(2, int), [])])


@pytest.mark.parametrize("kernels", available_kernels())
@pytest.mark.parametrize("width", [1, 16, 37])
def test_an_edge_sees_the_states_on_its_two_sides(kernels, width):
    rng, lengths = np.random.default_rng(width), np.array([1, 17, 3])
    states, outside, weights, bias = (
        rng.standard_normal(shape).astype("f")
        for shape in ((21, width), (2, width), (6, 2 * width), 6)
    )
    codes, scales = quantize_matrix(weights)
    rows = [[outside[0], *own, outside[1]] for own in np.split(states, [1, 18])]
    sides = np.array([np.hstack(pair) for own in rows for pair in pairwise(own)])
    with using(kernels):
        edges = Edges(parts.Matrix(codes, scales.ravel(), bias), outside)
    expected = (sides @ weights.T + bias).reshape(24, 2, 3)
    np.testing.assert_allclose(
        edges.run(states, lengths), expected, atol=0.1 * width**0.5
    )


@pytest.mark.parametrize("kernels", available_kernels())
@pytest.mark.parametrize("width", [1, 16, 37])
def test_span_scores_equal_a_plain_loop(kernels, width):
    rng, lengths = np.random.default_rng(width), np.array([1, 7, 3])
    edges, sizes, weights = (
        rng.standard_normal(shape).astype("f")
        for shape in ((14, 2, width), (4, width), width)
    )
    expected = [
        (own[start, 0] + own[end, 1] + sizes[min(end - start, 4) - 1]).clip(0) @ weights
        for own in np.split(edges, [2, 10])
        for end in range(1, len(own))
        for start in range(end)
    ]
    with using(kernels):
        actual = score_spans(edges, sizes, weights, lengths)
        with pytest.raises(ValueError, match="each edge"):
            score_spans(edges[1:], sizes, weights, lengths)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.skipif(not COMPILED, reason="a compiler is optional")
def test_a_binary_trees_phrases_give_back_its_depths():
    rng = np.random.default_rng(0)
    for text in random_texts(rng, 50):
        size, phrases = len(text.words), rng.permutation([*text.phrases] * 2).tolist()
        assert native.find_depths(size, phrases).tolist() == text.depths.tolist()
        anything = rng.integers(-1, size + 2, (3, 2)).tolist()
        depths = native.find_depths(size, anything)
        assert depths is None or len(depths) == 2 * size - 1
    comb = [(start, 3000) for start in range(3000)]
    assert native.find_depths(3000, comb).max() == 2999
    assert native.find_depths(4, [(0, 2), (1, 3)]) is None
