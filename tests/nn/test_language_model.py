"""The language model against its equation, one word at a time."""

import numpy as np
import pytest
import torch

from spacy_neuralcls.nn.language_model import LanguageModel

WORDS = 23
FUNCTIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
}
# The rare bands that each shortlist gives.
BANDS = {2: [range(2, 8), range(8, 23)], 22: [range(22, 23)], 23: [], 99: []}


def network(shortlist, depth=1, activation="relu"):
    torch.manual_seed(0)
    module = LanguageModel(
        words=WORDS,
        context_size=3,
        embed_width=5,
        width=7,
        depth=depth,
        activation=activation,
        shortlist=shortlist,
    )
    for param in module.parameters():
        param.data.normal_(std=0.5)
    return module.requires_grad_(False).eval(), torch.randn(WORDS, 5)


def naive(module, table, context, shortlist, activation):
    p = {name: value.double().numpy() for name, value in module.state_dict().items()}
    table = table.double().numpy()
    x = np.concatenate([table[word] for word in context])
    for i in range(len(module.layers)):
        x = FUNCTIONS[activation](p[f"layers.{i}.weight"] @ x + p[f"layers.{i}.bias"])
    q = p["output.weight"] @ x + p["output.bias"]
    words = [np.exp(table[w] @ q + p["word_bias"][w]) for w in range(WORDS)]
    bands = np.exp(p["band_table"] @ q + p["band_bias"])
    total = sum(words[:shortlist]) + sum(bands)
    chances = [word / total for word in words[:shortlist]]
    for weight, band in zip(bands, BANDS[shortlist], strict=True):
        within = sum(words[w] for w in band)
        chances += [weight / total * words[w] / within for w in band]
    return chances


@pytest.mark.parametrize("shortlist", BANDS)
@pytest.mark.parametrize(
    ("depth", "activation"), [(0, "relu"), (1, "relu"), (1, "sigmoid"), (2, "tanh")]
)
def test_both_views_follow_the_equation_and_sum_to_one(shortlist, depth, activation):
    module, table = network(shortlist, depth, activation)
    contexts = np.random.default_rng(0).integers(WORDS, size=(WORDS, 3))
    expected = np.array(
        [naive(module, table, c, shortlist, activation) for c in contexts]
    )
    chances = module.probabilities(table, contexts)
    np.testing.assert_allclose(chances, expected, atol=1e-5)
    np.testing.assert_allclose(chances.sum(1), 1, atol=1e-5)
    losses = module(table, np.column_stack([contexts, np.arange(WORDS)]))
    np.testing.assert_allclose(losses[:, 0], -np.log(expected.diagonal()), atol=1e-4)


@pytest.mark.parametrize("shortlist", BANDS)
def test_the_biases_alone_give_the_smoothed_frequencies(shortlist):
    module, table = network(shortlist)
    counts = np.arange(WORDS)
    module.start_from_counts(counts)
    module.band_table.zero_()
    chances = module.probabilities(0 * table, np.zeros((1, 3), dtype=np.int64))
    np.testing.assert_allclose(chances[0], (counts + 1) / sum(counts + 1), rtol=1e-5)
