import numpy as np
import pytest

from spacy_neuralcls.runtime.decisions import choose, choose_all


@pytest.mark.parametrize("exclusive", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_a_batch_is_decided_as_each_text_is(exclusive, seed):
    rng, labels = np.random.default_rng(seed), [*"abcd"]
    # So few values give ties, zeros, and scores that equal a threshold.
    scores = rng.integers(5, size=(200, 4)) / 4
    scores[0] = 0
    thresholds = dict(zip("abc", (rng.integers(6, size=3) / 4).tolist(), strict=True))
    rows = (dict(zip(labels, row, strict=True)) for row in scores.tolist())
    expected = [choose(cats, thresholds, exclusive=exclusive) for cats in rows]
    assert choose_all(scores, labels, thresholds, exclusive=exclusive) == expected
    assert choose_all(scores[:0], labels, thresholds, exclusive=exclusive) == []
