"""Fitting what feature columns add to a text's logits.

They get an additive model of their own, which calibration weighs beside the network and
the n-grams. It is not fitted with those, since they know their training rows by heart
and would leave it nothing to explain.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...runtime.decisions import CatsTask
from ...runtime.feature_columns import Cells, Column, is_word, read_value
from ..losses import deactivate, loss_and_gradient
from .truth import Truth

# A value that fewer different texts have could point to a person, and is not kept.
MIN_TEXTS = 5
MAX_VALUES = 500
MIN_KNOTS, MAX_KNOTS = 8, 32
# The share of the numbers that lies beyond each end of a curve.
TAIL = 0.01
# A term's prior has the one of these variances that the rows make likeliest.
VARIANCES = np.geomspace(1e-4, 1e2, 25)
# A term is left out unless it adds so much to the log of the marginal likelihood.
MIN_EVIDENCE = 2.0
# Beyond so many rows times labels, an even sample of the rows is fitted.
MAX_CELLS = 2_000_000
MAX_STEPS = 50


class _Term(NamedTuple):
    """A column's curve or its table of values, which are `places` in its weights.

    The term adds `design @ basis @ x` to the logits. Each row of `x` has a normal prior
    with its own `precision`.
    """

    column: str
    places: slice
    design: csr_array
    basis: np.ndarray
    precision: np.ndarray


def fit_columns(
    rows: Sequence[Cells], texts: Sequence[Hashable], truth: Truth
) -> list[Column]:
    """Fit a `Column` for each name in `rows`. One that tells nothing gets no weights.

    Args:
        rows: Each row's cells. A row without any is left out.
        texts: Each row's text, or anything that is equal where the texts are.
        truth: Each row's labels, or its numbers on a unit scale.
    """
    labels = truth.values.shape[1]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [_outline(name, rows, texts, labels) for name in names]
    used = [i for i, row in enumerate(rows) if row and truth.text_weights[i]]
    used = used[:: len(used) * labels // MAX_CELLS + 1]
    if not used:
        return [_pruned(column, []) for column in columns]
    rows, by_text = [rows[i] for i in used], truth.text_weights[used]
    sample = replace(truth, values=truth.values[used], text_weights=by_text)
    values, weights = sample.dense()
    values, weights = np.nan_to_num(values), weights / (weights.mean() or 1)
    mean = (weights * values).sum(0) / weights.sum(0).clip(1e-9)
    terms = [
        term
        for column in columns
        for term in _useful_terms(column, rows, values - mean, weights)
    ]
    found = _solve(truth.task, terms, mean, values, weights) if terms else []
    fitted = [*zip(terms, found, strict=True)]
    return [
        _pruned(column, [(t.places, x) for t, x in fitted if t.column == column.name])
        for column in columns
    ]


def _outline(
    name: str, rows: Sequence[Cells], texts: Sequence[Hashable], labels: int
) -> Column:
    """Choose a column's common values and its knots. Its weights are zeros."""
    pairs = zip(rows, texts, strict=True)
    seen = [(read_value(row[name]), text) for row, text in pairs if name in row]
    counts = Counter(str(value) for value, _ in dict.fromkeys(seen))
    common = [x for x, count in counts.most_common(MAX_VALUES) if count >= MIN_TEXTS]
    numbers = [value for value, _ in seen if isinstance(value, float)]
    is_numeric = bool(numbers) and not any(is_word(value) for value, _ in seen)
    knots = _knots(numbers) if is_numeric else []
    weights = np.zeros((1 + len(common) + len(knots), labels), np.float32)
    return Column(name, is_numeric, sorted(common), knots, weights)


def _knots(numbers: list[float]) -> list[float]:
    """Place knots at quantiles, so that a skewed number has them where its rows are.

    Each is rounded to about a tenth of the gap beside it, so as not to be a row's own.
    """
    count = int(np.clip(len(numbers) ** 0.5, MIN_KNOTS, MAX_KNOTS))
    knots = np.unique(np.quantile(numbers, np.linspace(TAIL, 1 - TAIL, count)))
    if len(knots) < 2:
        return []
    digits = np.ceil(-np.log10(np.gradient(knots) / 3)).astype(int)
    rounded = sorted(set(map(round, knots.tolist(), digits.tolist())))
    return rounded if len(rounded) > 1 else []


def _useful_terms(
    column: Column, rows: Sequence[Cells], errors: np.ndarray, weights: np.ndarray
) -> list[_Term]:
    """Keep the curve, and then the table, if it explains more `errors` than chance.

    The likelihood is taken as normal here, so that the evidence has a closed form.
    """
    places, shares = column.locate(rows)
    starts = np.arange(0, places.size + 1, places.shape[1])
    shape = len(rows), len(column.weights)
    whole = csr_array((shares.ravel(), places.ravel(), starts), shape)
    first_knot, terms = 1 + len(column.values), []
    candidates = [
        (slice(first_knot, None), _random_walk(len(column.knots))),
        (slice(1, first_knot), np.eye(len(column.values))),
    ]
    noise = np.average(errors**2, weights=weights + 1e-12)
    for own, basis in candidates:
        if not (basis.size and noise):
            continue
        design = whole[:, own]
        gram = (design.T @ design.multiply(weights.mean(1, keepdims=True))).toarray()
        sizes, axes = np.linalg.eigh(basis.T @ gram @ basis)
        basis, curvature = basis @ axes, noise * sizes.clip(0)
        slopes = basis.T @ (design.T @ (weights * errors))
        gains = 1 + VARIANCES[:, None] * curvature
        explained = VARIANCES[:, None] * (slopes**2).sum(1) / gains
        evidence = (explained - errors.shape[1] * np.log(gains)).sum(1) / 2
        if evidence.max() >= MIN_EVIDENCE:
            variance = VARIANCES[evidence.argmax()]
            # On this scale every direction is about as steep, which speeds the solver.
            scales = (curvature + 1 / variance) ** -0.5
            basis = basis * scales
            terms.append(_Term(column.name, own, design, basis, scales**2 / variance))
            errors = errors - noise * design @ (basis @ (scales[:, None] * slopes))
    return terms


def _random_walk(knots: int) -> np.ndarray:
    """Make the basis of a curve: its mean, and its rise from each knot to the next."""
    basis = np.tri(knots)
    basis[:, 1:] -= basis[:, 1:].sum(0) / max(knots, 1)
    return basis


def _solve(
    task: CatsTask,
    terms: list[_Term],
    mean: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
) -> list[np.ndarray]:
    """Fit the terms together, beside the labels' `mean`. Returns their weights."""
    # Importing this is slow, and only training needs it.
    from scipy.optimize import minimize

    precision = np.concatenate([term.precision for term in terms])[:, None]
    cuts = np.cumsum([len(term.precision) for term in terms[:-1]], dtype=int)
    usual = deactivate(task, mean)

    def tables(x: np.ndarray) -> list[np.ndarray]:
        parts = np.split(x.reshape(len(precision), -1), cuts)
        return [term.basis @ part for term, part in zip(terms, parts, strict=True)]

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        added = (t.design @ table for t, table in zip(terms, tables(x), strict=True))
        loss, d_logits = loss_and_gradient(task, usual + sum(added), values, weights)
        slopes = np.concatenate([t.basis.T @ (t.design.T @ d_logits) for t in terms])
        pull = (precision * x.reshape(slopes.shape)).ravel()
        return float(loss) + pull @ x / 2, slopes.ravel() + pull

    start, options = np.zeros(precision.size * len(mean)), {"maxiter": MAX_STEPS}
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return tables(found.x)


def _pruned(column: Column, fitted: list[tuple[slice, np.ndarray]]) -> Column:
    """Fill in the weights of a column's terms, and drop a term that has none."""
    weights, first_knot = column.weights.copy(), 1 + len(column.values)
    for places, table in fitted:
        weights[places] = table
    zeros, table, curve = np.split(weights, [1, first_knot])
    return replace(
        column,
        values=column.values if table.any() else [],
        knots=column.knots if curve.any() else [],
        weights=np.concatenate([zeros, *(x for x in (table, curve) if x.any())]),
    )
