import random
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from spacy_neuralcls.components.copies import group_copies

LETTER = "your parcel was handed to a neighbour because nobody was at home today"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Card arrived", "CARD  ARRIVED!"),
        ("Card arrived (2)", "#17: card arrived"),
        ("Disk full on web-03 at 10:42:07", "Disk full on web-11 at 23:01:55"),
        ("I cannot find my invoice", "RE: I cannot find my invoice, thanks"),
        ("Dear Ann, it is on its way. Bo", "Dear Cy Day, it is on its way. Ed"),
        (f"hi ann, {LETTER}", f"hi bob, {LETTER.replace('neighbour', 'neigbour')}"),
        ("订单123已经发货请注意查收", "订单98已经发货请注意查收"),
    ],
)
def test_these_are_copies(first, second):
    assert group_copies([first, "", second, "\ud83d"], "abac").tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        ("card arrived", "card expired", "aa"),
        ("my new card has not arrived", "my new card has not expired", "aa"),
        ("1 star", "5 star", "ab"),
        ("great :)", "great :(", "ab"),
        ("404", "500", "aa"),
        (f"{LETTER} arrived", f"{LETTER} expired", "ab"),
    ],
)
def test_these_differ_in_what_matters(first, second, labels):
    assert group_copies([first, second], labels).tolist() == [0, 1]


def test_a_mislabelled_copy_stays_in_its_group():
    texts = [f"{LETTER} {i}" for i in range(4)] + ["other"]
    assert group_copies(texts, "aabbc").tolist() == [0, 0, 0, 0, 1]


def words(rng, count):
    return ["".join(rng.choices("abcdefgh", k=5)) for _ in range(count)]


def test_a_long_disclaimer_does_not_make_messages_copies():
    rng = random.Random(0)
    footer = words(rng, 150)
    texts = [" ".join(words(rng, 4) + footer) for _ in range(60)]
    groups = group_copies(texts + [f"7. {x}" for x in texts], "abc" * 40)
    assert groups.tolist() == [*range(60)] * 2


def test_a_frame_around_the_words_that_decide_is_no_form_letter():
    cues = product(words(random.Random(0), 6), repeat=2)
    rows = [(f"{LETTER} {first} and {second}", first) for first, second in cues]
    assert np.bincount(group_copies(*zip(*rows, strict=True))).max() <= 6


@pytest.mark.parametrize("seed", range(3))
def test_the_groups_equal_those_of_comparing_all_pairs(seed):
    rng = random.Random(seed)
    texts = [words(rng, rng.randint(18, 40)) for _ in range(60)]
    texts += [x[:5] + words(rng, 1) + x[6:] for x in rng.choices(texts, k=60)]
    pairs = [set(pairwise(x)) for x in texts]
    links = np.zeros((len(texts), len(texts)))
    for (i, a), (j, b) in combinations(enumerate(pairs), 2):
        links[i, j] = 2 * len(a & b) >= 0.65 * (len(a) + len(b))
    found = group_copies([*map(" ".join, texts)], [None] * len(texts))
    assert found.tolist() == connected_components(links, directed=False)[1].tolist()
