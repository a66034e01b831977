import numpy as np
import pytest

from spacy_neuralcls.runtime.engine import available_kernels
from spacy_neuralcls.runtime.trees.chart import (
    all_spans,
    best_trees,
    span_counts,
    span_index,
)
from tests.runtime.random_models import using


def every_tree(start, end):
    if end - start == 1:
        yield [(start, end)]
    for cut in range(start + 1, end):
        for left in every_tree(start, cut):
            for right in every_tree(cut, end):
                yield [(start, end), *left, *right]


@pytest.mark.parametrize("kernels", available_kernels())
@pytest.mark.parametrize("ties", [False, True])
def test_cky_finds_what_exhaustive_search_finds(ties, kernels):
    rng = np.random.default_rng(0)
    for _ in range(40):
        lengths = rng.integers(1, 8, size=rng.integers(1, 7))
        scores = rng.normal(size=span_counts(lengths).sum())
        scores = scores.clip(0).round() if ties else scores
        sentences, starts, ends = all_spans(lengths)
        with using(kernels):
            chosen = best_trees(scores, lengths)
        for i, size in enumerate(lengths):
            own = sentences == i
            spans = zip(starts[own], ends[own], strict=True)
            table = dict(zip(spans, scores[own], strict=True))
            totals = {
                frozenset(tree): sum(table[span] for span in tree)
                for tree in every_tree(0, size)
            }
            found = chosen[sentences[chosen] == i]
            tree = frozenset(zip(starts[found], ends[found], strict=True))
            assert len(found) == 2 * size - 1
            assert totals[tree] == pytest.approx(max(totals.values()))


def test_span_index_follows_the_listed_order():
    _, starts, ends = all_spans(np.array([9]))
    assert span_index(starts, ends).tolist() == list(range(45))
