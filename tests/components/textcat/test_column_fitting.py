"""What feature columns learn, against the curves that made their labels."""

import numpy as np
import pytest
from scipy.special import expit

from spacy_neuralcls.components.textcat.column_fitting import fit_columns
from spacy_neuralcls.components.textcat.truth import Truth
from spacy_neuralcls.runtime.feature_columns import column_logits, read_value


def fit(task, truth, texts=None, **columns):
    cells = zip(*columns.values(), strict=True)
    rows = [dict(zip(columns, each, strict=True)) for each in cells]
    return fit_columns(rows, texts or range(len(rows)), Truth.of(task, truth)), rows


@pytest.mark.parametrize("task", ["textcat", "multilabel", "regression"])
def test_a_skewed_number_with_a_hump_and_a_category_add_up(task):
    rng = np.random.default_rng(0)
    x, kind = rng.normal(size=3000), rng.integers(3, size=3000)
    odds = 3 * np.exp(-(x**2)) - 1.7 + np.array([-1, 0, 1])[kind]
    yes = rng.random(3000) < expit(odds)
    truth = np.c_[yes, ~yes] if task == "textcat" else yes[:, None]
    if task == "regression":
        truth = (odds + rng.normal(size=3000))[:, None]
    names = np.array(["a", "b", "c"])[kind]
    columns, rows = fit(task, truth * 1.0, price=np.exp(4 * x), kind=names)
    found = column_logits(columns, rows) @ [1, -1][: truth.shape[1]]
    assert np.abs(found - odds).mean() < 0.2


def test_columns_of_noise_are_seldom_given_weights():
    rng = np.random.default_rng(0)
    noise = {f"n{i}": rng.lognormal(size=400) for i in range(15)}
    noise |= {f"c{i}": rng.choice([*"abcdefgh"], 400) for i in range(15)}
    columns, rows = fit("textcat", np.eye(4)[rng.integers(4, size=400)], **noise)
    assert len(columns) == 30
    assert sum(column.weights.any() for column in columns) <= 3
    assert np.abs(column_logits(columns, rows)).mean() < 0.15


def test_numbers_that_are_codes_and_missing_values_have_effects_of_their_own():
    codes = np.arange(1200) % 60
    cells = [None if code == 1 else code for code in codes.tolist()]
    columns, rows = fit("textcat", np.eye(2)[codes % 2], store=cells)
    assert (column_logits(columns, rows).argmax(axis=1) == codes % 2).all()
    assert not column_logits(columns, [{}]).any()


def test_neither_a_rare_value_nor_a_number_of_a_row_is_kept():
    ids = 48_213_377 + 7919 * np.arange(101) ** 2
    names = ["ann"] * 40 + ["bob"] * 9 + ["cy"] * 4 + ["dee"] * 48
    # All of Bob's rows are copies of one text.
    texts = [-1 if name == "bob" else i for i, name in enumerate(names)]
    truth = np.eye(2)[(np.arange(101) > 52) * 1]
    (who,), _ = fit("textcat", truth, texts, who=names)
    assert who.values == ["ann", "dee"]
    assert not column_logits([who], [{"who": "cy"}, {"who": "new"}]).any()
    (number,), _ = fit("textcat", truth, number=ids)
    assert number.knots
    assert not {*number.knots, *number.values} & {*ids.tolist()}


@pytest.mark.parametrize(
    "cells",
    [
        [3, 3.0, "3", " 3.00", "+3e0", np.int8(3)],
        [True, "TRUE", 1],
        [None, "", " ", float("nan"), "N/A", "NULL"],
        ["Web  shop", "web shop "],
    ],
)
def test_a_value_is_the_same_however_it_was_saved(cells):
    assert len(set(map(read_value, cells))) == 1
