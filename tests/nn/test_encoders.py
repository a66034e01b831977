"""Every encoder against its naive implementation: outputs and all gradients."""

import random

import numpy as np
import pytest
import torch

from spacy_neuralcls.nn import bilstm
from spacy_neuralcls.nn.bilstm import BiLSTM
from spacy_neuralcls.nn.cnn import CNN
from spacy_neuralcls.nn.mlp import MLP
from spacy_neuralcls.nn.recursive import Recursive
from spacy_neuralcls.nn.tree_encoder import TreeEncoder
from spacy_neuralcls.nn.treelstm import TreeLSTM
from tests.nn import reference

CASES = [
    (MLP, {"depth": 0, "activation": "relu", "window_size": 1}),
    (MLP, {"depth": 1, "activation": "relu", "window_size": 2}),
    (MLP, {"depth": 2, "activation": "tanh", "window_size": 0}),
    (MLP, {"depth": 3, "activation": "sigmoid", "window_size": 1}),
    (CNN, {"depth": 1, "filter_widths": [3, 4, 5], "pooling": "max"}),
    (CNN, {"depth": 3, "filter_widths": [1, 2], "pooling": "mean"}),
    (BiLSTM, {"depth": 1, "pooling": "max"}),
    (BiLSTM, {"depth": 3, "pooling": "mean"}),
    (TreeLSTM, {"input_gate": True, "pooling": "max"}),
    (TreeLSTM, {"input_gate": False, "pooling": "mean"}),
    (TreeLSTM, {"input_gate": False, "pooling": "root"}),
    (Recursive, {"activation": "tanh", "pooling": "root"}),
    (Recursive, {"activation": "relu", "pooling": "max"}),
]


def check_against_reference(module_class, settings, lengths, seed):
    torch.manual_seed(seed)
    rng = random.Random(seed)
    module = module_class(input_width=4, width=7, **settings).double()
    for param in module.parameters():
        torch.nn.init.normal_(param, std=0.5)
    x = torch.randn(sum(lengths), 4, dtype=torch.float64, requires_grad=True)
    texts = [(list(text),) for text in x.split(lengths)]
    indices = [np.array(lengths)]
    if issubclass(module_class, TreeEncoder):
        trees = [
            reference.make_tree(0, n, lambda start, end: rng.randrange(start + 1, end))
            for n in lengths
        ]
        texts = [(*text, tree) for text, tree in zip(texts, trees, strict=True)]
        indices.append(np.concatenate([reference.depths(tree) for tree in trees]))
    naive = getattr(reference, module_class.__name__.lower())

    actual = module(x, *indices)
    expected = torch.stack([y for t in texts for y in naive(module, *t, **settings)])

    assert actual.shape[1] == module.output_width
    torch.testing.assert_close(actual, expected)
    direction = torch.randn_like(actual)
    inputs = [x, *module.parameters()]
    gradients = [
        torch.autograd.grad(y, inputs, direction, materialize_grads=True)
        for y in (actual, expected)
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("per_token", [False, True])
@pytest.mark.parametrize(("module_class", "settings"), CASES)
def test_encoder_follows_its_equations(module_class, settings, per_token):
    settings = {**settings, "per_token": per_token}
    rng = random.Random(0)
    batches = [[1], [1, 1], [2, 19, 1, 18, 5]]
    batches += [rng.choices(range(1, 10), k=rng.randint(1, 5)) for _ in range(5)]
    for seed, lengths in enumerate(batches):
        check_against_reference(module_class, settings, lengths, seed)


def test_lstm_state_carries_across_pieces_of_a_long_text(monkeypatch):
    monkeypatch.setattr(bilstm, "MAX_STEPS", 4)
    settings = {"depth": 2, "pooling": "max", "per_token": True}
    check_against_reference(BiLSTM, settings, [11, 10, 3], seed=0)


@pytest.mark.parametrize(("depth", "learns"), [(0, False), (1, True)])
def test_xor_needs_a_hidden_layer(depth, learns):
    torch.manual_seed(0)
    mlp = MLP(
        input_width=2,
        per_token=False,
        width=8,
        depth=depth,
        activation="tanh",
        window_size=0,
    )
    output = torch.nn.Linear(mlp.output_width, 2)
    x = torch.tensor([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    truth = torch.tensor([0, 1, 1, 0])
    optimizer = torch.optim.Adam([*mlp.parameters(), *output.parameters()], lr=0.05)
    for _ in range(150):
        logits = output(mlp(x, np.ones(4, dtype=np.int64)))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, truth).backward()
        optimizer.step()
    assert torch.equal(logits.argmax(1), truth) == learns
