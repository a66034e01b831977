"""Shapes, binarising and projection, against exhaustive search on tiny inputs."""

from itertools import combinations, pairwise, product

import pytest

from spacy_neuralcls.trees.binarize import binarize, node_depths
from spacy_neuralcls.trees.dependencies import project
from spacy_neuralcls.trees.shapes import SHAPES, balanced, left, right


def crossing(phrases):
    return any(a < c < b < d for (a, b), (c, d) in combinations(sorted(phrases), 2))


def phrase_sets(size):
    bounds = [(s, e) for s, e in combinations(range(size + 1), 2) if 1 < e - s < size]
    for count in range(size):
        yield from combinations(bounds, count)


def join(cuts):
    """Nested pairs over the children between `cuts`, as (start, end) bounds."""
    if len(cuts) <= 2:
        return set()
    middle = len(cuts) // 2
    return {(cuts[0], cuts[-1])} | join(cuts[: middle + 1]) | join(cuts[middle:])


def naive_binarize(start, end, phrases):
    if end - start == 1:
        return set()
    inside = [
        (s, e) for s, e in phrases if start <= s < e <= end and e - s < end - start
    ]
    cuts = [i for i in range(start, end + 1) if not any(s < i < e for s, e in inside)]
    return join(cuts).union(*(naive_binarize(*c, inside) for c in pairwise(cuts)))


def naive_depths(start, end, nodes, depth=0):
    if end - start == 1:
        return [depth]
    [cut] = [
        i
        for i in range(start + 1, end)
        if all(e - s == 1 or (s, e) in nodes for s, e in [(start, i), (i, end)])
    ]
    return [
        *naive_depths(start, cut, nodes, depth + 1),
        depth,
        *naive_depths(cut, end, nodes, depth + 1),
    ]


def test_shapes_of_five_words():
    assert set(balanced(5)) == {(0, 5), (0, 3), (0, 2), (3, 5)}
    assert set(left(5)) == {(0, 5), (0, 4), (0, 3), (0, 2)}
    assert set(right(5)) == {(0, 5), (1, 5), (2, 5), (3, 5)}


@pytest.mark.parametrize("name", SHAPES)
def test_shapes_are_already_binary(name):
    assert SHAPES[name](0) == []
    for size in range(1, 20):
        phrases = SHAPES[name](size)
        assert len(set(phrases)) == size - 1
        assert sorted(binarize(size, phrases)) == sorted(phrases)


@pytest.mark.parametrize("size", range(1, 7))
def test_every_set_of_phrases_is_binarised_or_refused(size):
    for phrases in phrase_sets(size):
        if crossing(phrases):
            with pytest.raises(ValueError, match="crosses"):
                binarize(size, phrases)
            continue
        expected = naive_binarize(0, size, phrases)
        assert len(expected) == size - 1
        assert expected >= set(phrases)
        assert sorted(binarize(size, phrases)) == sorted(expected)
        assert node_depths(size, phrases).tolist() == naive_depths(0, size, expected)


def test_unary_chains_and_order_make_no_difference():
    assert binarize(3, [(2, 3), (1, 3), (0, 3), (1, 3), (0, 3)]) == [(1, 3), (0, 3)]


def test_no_tokens_make_no_nodes():
    assert binarize(0, []) == []
    assert node_depths(0, []).tolist() == []


@pytest.mark.parametrize(
    ("shape", "depth"), [(left, 1999), (right, 1999), (balanced, 11)]
)
def test_long_sentences(shape, depth):
    assert node_depths(2000, shape(2000)).max() == depth


def naive_phrase(heads, word):
    def below(other):
        for _ in heads:
            if other == word:
                return True
            other = heads[other]
        return False

    start, end = word, word + 1
    while start > 0 and below(start - 1):
        start -= 1
    while end < len(heads) and below(end):
        end += 1
    return start, end


def acyclic(heads):
    tops = range(len(heads))
    for _ in heads:
        tops = [heads[word] for word in tops]
    return all(heads[word] == word for word in tops)


@pytest.mark.parametrize("size", range(6))
def test_every_parse_projects_to_nested_phrases(size):
    for heads in product(range(size), repeat=size):
        phrases = project(heads)
        assert not crossing(phrases)
        if acyclic(heads):
            assert phrases == [naive_phrase(heads, word) for word in range(size)]


def test_a_head_outside_the_sentence_makes_a_root():
    assert project([1, 7, -1, 2]) == [(0, 1), (0, 2), (2, 4), (3, 4)]


def test_a_long_chain_of_heads():
    assert project([0, *range(1999)]) == [(i, 2000) for i in range(2000)]
