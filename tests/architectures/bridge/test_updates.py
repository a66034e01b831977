"""Sparse steps against a naive Adam that visits one row at a time."""

import numpy as np
import torch
from thinc.api import Adam

from spacy_neuralcls.architectures.bridge.updates import update_dense, update_rows

KEY = (0, "table")


def sparse(ids, values):
    return torch.sparse_coo_tensor([ids], values, (20, 3), check_invariants=True)


def test_touched_rows_follow_adam_and_the_rest_stay():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    table = torch.randn(20, 3)
    expected = table.double().clone()
    first, second = torch.zeros_like(expected), torch.zeros_like(expected)
    optimizer = Adam(0.1, L2=0.0, grad_clip=0.0, use_averages=False)
    for step in range(1, 30):
        ids = rng.choice(15, 4, replace=False).tolist()
        values = torch.randn(4, 3)
        update_rows(optimizer, KEY, table, sparse(ids, values), 0.5)
        rate = 0.5 * 0.1 * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for row, gradient in zip(ids, values, strict=True):
            first[row] = 0.9 * first[row] + 0.1 * gradient
            second[row] = 0.999 * second[row] + 0.001 * gradient**2
            expected[row] -= rate * first[row] / (second[row].sqrt() + 1e-8)
    torch.testing.assert_close(table, expected.float(), atol=1e-4, rtol=0)


def test_touching_every_row_is_a_dense_step():
    torch.manual_seed(0)
    table = torch.randn(20, 3)
    dense = table.clone()
    optimizers = Adam(0.1, L2=0.1), Adam(0.1, L2=0.1)
    for _ in range(5):
        values = torch.randn(20, 3)
        update_rows(optimizers[0], KEY, table, sparse(range(20), values.clone()), 1.0)
        update_dense(optimizers[1], KEY, dense, values, 1.0)
    torch.testing.assert_close(table, dense)
