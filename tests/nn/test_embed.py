"""The embedding against its equation, one token at a time."""

import numpy as np
import pytest
import torch

from spacy_neuralcls.nn.embed import Embed


def embed(**settings):
    defaults = {"vector_width": 4, "width": None, "word_dropout": 0.0}
    settings = defaults | settings
    return Embed(learned_width=3, rows=30, learn_rate_scale=1.0, **settings).double()


def naive(module, vector, bags, pair):
    word, ngrams, form = (
        sum(module.table[row] for row in bag) / len(bag) if len(bag) else 0
        for bag in bags
    )
    learned = ngrams + form + (word + (0 if pair is None else module.table[pair])) / 2
    if vector.any():
        vector = 0.5 * vector / vector.square().mean().sqrt()
    return module.projection(torch.cat([vector, learned]))


@pytest.mark.parametrize("with_pairs", [False, True])
@pytest.mark.parametrize(("vector_width", "width"), [(0, None), (4, None), (4, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_follows_its_equation(vector_width, width, with_pairs, seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    module = embed(vector_width=vector_width, width=width)
    vectors = 5 * torch.randn(4, vector_width, dtype=torch.float64)
    vectors[1] = 0
    bag_sizes = np.array([[1, n, 4] for n in (3, 0, 7, 1)])
    bags = [[rng.integers(30, size=n) for n in sizes] for sizes in bag_sizes]
    words = rng.integers(4, size=9)
    pairs = rng.integers(30, size=9 if with_pairs else 0)

    rows = np.concatenate([bag for word in bags for bag in word])
    actual = module(vectors, rows, bag_sizes, words, pairs)
    expected = torch.stack(
        [
            naive(module, vectors[w], bags[w], pairs[t] if with_pairs else None)
            for t, w in enumerate(words)
        ]
    )

    assert actual.shape == (9, module.output_width)
    torch.testing.assert_close(actual, expected)
    direction = torch.randn_like(actual)
    gradients = [
        [g.to_dense() for g in torch.autograd.grad(y, module.parameters(), direction)]
        for y in (actual, expected)
    ]
    torch.testing.assert_close(*gradients)


def test_word_dropout_leaves_the_vector_and_the_form():
    torch.manual_seed(0)
    module = embed(word_dropout=0.25)
    vectors = torch.randn(1, 4, dtype=torch.float64)
    words = np.zeros(4000, dtype=np.int64)
    inputs = vectors, np.arange(3), np.ones((1, 3), dtype=np.int64), words, words[:0]
    whole = module.eval()(*inputs)
    noisy = module.train()(*inputs)

    dropped = (noisy != whole).any(1)
    assert dropped.double().mean() == pytest.approx(0.25, abs=0.03)
    expected = naive(module, vectors[0], [[], [], [2]], None)
    torch.testing.assert_close(noisy[dropped], expected.expand(dropped.sum(), -1))
