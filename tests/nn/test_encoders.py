"""Every encoder against its naive implementation: outputs and all gradients."""

import random

import numpy as np
import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from spacy_neuralcls.nn import rnn, transformer
from spacy_neuralcls.nn.cnn import CNN
from spacy_neuralcls.nn.mlp import MLP
from spacy_neuralcls.nn.recursive import Recursive
from spacy_neuralcls.nn.rnn import RNN, BiLSTM
from spacy_neuralcls.nn.transformer import Transformer
from spacy_neuralcls.nn.tree_encoder import TreeEncoder
from spacy_neuralcls.nn.treelstm import TreeLSTM
from tests.nn import reference


def recurrent(cell, depth, bidirectional, pooling, activation="tanh"):
    return {
        "cell": cell,
        "depth": depth,
        "bidirectional": bidirectional,
        "pooling": pooling,
        "activation": activation,
    }


def attending(depth, heads, window_size, pooling):
    return {
        "depth": depth,
        "heads": heads,
        "window_size": window_size,
        "pooling": pooling,
    }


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
    (Recursive, {"activation": "relu", "pooling": "max", "context_width": 6}),
    (TreeLSTM, {"input_gate": True, "pooling": "max", "context_width": 5}),
    (MLP, {"depth": 1, "activation": "relu", "window_size": 0, "pooling": "attention"}),
    (CNN, {"depth": 1, "filter_widths": [2], "pooling": "attention"}),
    (BiLSTM, {"depth": 1, "pooling": "attention"}),
    (TreeLSTM, {"input_gate": True, "pooling": "attention"}),
    (Recursive, {"activation": "tanh", "pooling": "attention"}),
    (RNN, recurrent("gru", 2, True, "last")),
    (RNN, recurrent("gru", 1, False, "attention")),
    (RNN, recurrent("lstm", 2, False, "last")),
    (RNN, recurrent("simple", 1, True, "max")),
    (RNN, recurrent("simple", 2, False, "mean", "relu")),
    (RNN, recurrent("simple", 1, False, "last", "sigmoid")),
    (RNN, recurrent("simple", 1, True, "last", "identity")),
    (Transformer, attending(1, 2, 64, "attention")),
    (Transformer, attending(2, 1, 3, "max")),
]


def check_against_reference(module_class, settings, lengths, seed):
    torch.manual_seed(seed)
    rng = random.Random(seed)
    width = 8 if module_class is Transformer else 7
    module = module_class(input_width=4, width=width, **settings).double()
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


@pytest.mark.parametrize("cell", ["simple", "gru", "lstm"])
def test_the_state_carries_across_pieces_of_a_long_text(cell, monkeypatch):
    monkeypatch.setattr(rnn, "MAX_STEPS", 4)
    settings = recurrent(cell, 2, True, "max") | {"per_token": True}
    check_against_reference(RNN, settings, [11, 10, 3], seed=0)


@pytest.mark.parametrize(("activation", "last"), [("identity", 2**40 - 1), ("tanh", 1)])
def test_a_simple_cell_explodes_unless_its_activation_is_bounded(activation, last):
    settings = recurrent("simple", 1, False, "last", activation)
    module = RNN(input_width=1, width=1, per_token=False, **settings)
    (layer,) = module.forwards
    torch.nn.init.ones_(layer.input.weight)
    torch.nn.init.zeros_(layer.input.bias)
    torch.nn.init.constant_(layer.state.weight, 2)
    state = module(torch.ones(40, 1), np.array([40]))
    assert state.item() == pytest.approx(last, rel=0.01)


@pytest.mark.parametrize("window_size", [1, 4, 7])
def test_blocks_of_queries_leave_no_seam(window_size, monkeypatch):
    monkeypatch.setattr(transformer, "MIN_BLOCK", 2)
    settings = attending(1, 2, window_size, "max") | {"per_token": True}
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        check_against_reference(Transformer, settings, [3, 23, 1, 8], seed=0)


def test_a_passage_has_the_same_states_far_into_a_long_text():
    torch.manual_seed(0)
    module = Transformer(
        input_width=4, width=8, per_token=True, **attending(1, 2, 2, "max")
    )
    x = 5 * torch.randn(100_000, 4)
    with torch.no_grad():
        far, near = module(x, np.array([len(x)])), module(x[-20:], np.array([20]))
    torch.testing.assert_close(far[-18:], near[-18:])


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
